from audit.models.logs import LOGS, AuditLog, LogRow, Masking, Outcome, RoutingLog
from audit.models.seals import Seal, SealMembers, Unsealed, Verification

__all__ = [
    "LOGS",
    "AuditLog",
    "LogRow",
    "Masking",
    "Outcome",
    "RoutingLog",
    "Seal",
    "SealMembers",
    "Unsealed",
    "Verification",
]
