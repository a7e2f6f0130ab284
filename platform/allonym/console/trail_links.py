from urllib.parse import urlencode


def trail_url(**filters: object) -> str:
    """The audit log, narrowed by project, request_id, or resource_type and resource_id."""
    return f"/admin/audit/auditlog/?{urlencode(filters)}"
