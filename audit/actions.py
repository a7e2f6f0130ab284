"""Every action in the audit log, with the words that the pages show for it."""

ATTEMPT = "inference.attempt"
REFUSED = "inference.refused"

# One row per call, and so nearly all rows.
CALLS = [ATTEMPT, REFUSED, "text.detect", "text.anonymize", "text.deanonymize", "text.analyze"]

# What is done with the product.
USE = {
    ATTEMPT: "Sent to a provider",
    REFUSED: "Refused",
    "text.detect": "Text checked",
    "text.anonymize": "Text masked",
    "text.deanonymize": "Text restored",
    "text.analyze": "Text analyzed",
    "thread.erased": "Thread erased",
    "thread.expired": "Thread expired",
    "auth.login": "Logged in",
    "auth.logout": "Logged out",
    "auth.login_failed": "Login failed",
    "auth.bad_key": "Wrong API key",
    "corpus.created": "Corpus created",
    "corpus.renamed": "Corpus renamed",
    "corpus.deleted": "Corpus erased",
    "corpus.exported": "Corpus exported",
    "corpus.uploaded": "Files uploaded to a corpus",
    "corpus.imported": "Upload imported",
    "corpus.upload_discarded": "Upload erased",
    "corpus.documents_added": "Documents added to a corpus",
    "corpus.document_reviewed": "Document's labels saved",
    "corpus.document_deleted": "Document erased",
    "evaluation.started": "Evaluation started",
    "evaluation.cancelled": "Evaluation cancelled",
    "evaluation.resumed": "Evaluation resumed",
    "evaluation.finished": "Evaluation finished",
    "evaluation.failed": "Evaluation failed",
    "evaluation.deleted": "Evaluation deleted",
    "policy.list_exported": "List exported",
    "audit.exported": "Trail exported",
    "audit.verified": "Trail verified",
    "audit.purged": "Old rows purged",
}

# What changes its behaviour. The view "Configuration changes" shows every action not in USE.
CONFIGURATION = {
    "tenant.created": "Tenant created",
    "tenant.updated": "Tenant changed",
    "tenant.deleted": "Tenant deleted",
    "project.created": "Project created",
    "project.updated": "Project changed",
    "project.deleted": "Project deleted",
    "provider.created": "Provider created",
    "provider.updated": "Provider changed",
    "provider.deleted": "Provider deleted",
    "route.created": "Model route created",
    "route.updated": "Model route changed",
    "route.deleted": "Model route deleted",
    "policy.created": "Policy created",
    "policy.updated": "Policy changed",
    "policy.deleted": "Policy deleted",
    "policy.draft_changed": "Draft changed",
    "policy.draft_discarded": "Draft discarded",
    "member.created": "Member added",
    "member.updated": "Member's role changed",
    "member.deleted": "Member removed",
    "key.created": "API key created",
    "key.updated": "API key changed",
    "key.revoked": "API key revoked",
    "key.rotated": "API key rotated",
    "token.created": "Personal token created",
    "token.revoked": "Personal token revoked",
    "gliner_model.created": "GLiNER model approved",
    "gliner_model.deleted": "GLiNER model withdrawn",
    "user.password_changed": "Password changed",
    "user.second_factor_on": "Two-step login turned on",
    "user.second_factor_off": "Two-step login turned off",
    "user.administrator_created": "Platform administrator created",
    "user.reset": "User reset from the command line",
    "user.updated": "User changed",
    "user.unlocked": "User unlocked",
    "secret.rotated": "Secret rotated",
}

ACTIONS = USE | CONFIGURATION


def display(action: str) -> str:
    return ACTIONS.get(action, action)
