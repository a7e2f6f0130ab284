"""A small generated corpus, so that the demo has something to measure."""

from django_scopes import scope

from anonymization.evaluation.corpora import add_documents, corpora, create_corpus
from anonymization.evaluation.generated import generated_documents
from anonymization.evaluation.models import Corpus
from audit.actor import Actor
from tenants.models import Tenant

NAME = "Sample mail"


def create_demo_corpus(tenant: Tenant, actor: Actor) -> Corpus:
    """Returns the tenant's generated corpus, making it if there is none."""
    with scope(tenant=tenant):
        if existing := corpora(tenant).filter(name=NAME).first():
            return existing
    corpus = create_corpus(tenant, actor, NAME, is_generated=True)
    add_documents(corpus, actor, list(generated_documents(64)))
    return corpus
