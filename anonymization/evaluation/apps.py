from django.apps import AppConfig


class EvaluationConfig(AppConfig):
    name = "anonymization.evaluation"
    label = "evaluation"
