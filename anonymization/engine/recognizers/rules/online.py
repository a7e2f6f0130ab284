from anonymization.engine.recognizers.rule import Rule

RULES = (
    Rule(
        "email",
        "EMAIL_ADDRESS",
        r"(?<=(?P<lead>\w[\w.+'-]{0,63}))@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}",
        1.0,
        shapes=("@",),
        reach=(0, 70),
    ),
)
