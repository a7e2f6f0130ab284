from anonymization.models.policies import ApprovedModel as ApprovedModel
from anonymization.models.policies import ListEntry as ListEntry
from anonymization.models.policies import ListKind as ListKind
from anonymization.models.policies import PolicyUse as PolicyUse
from anonymization.models.policies import PolicyVersion as PolicyVersion
from anonymization.models.policies import RecognizerConfig as RecognizerConfig
from anonymization.models.policies import StoredPolicy as StoredPolicy
