import json
import re

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI, OpenAIEmbeddings

from tests.wire import Say


def test_an_agents_tools_get_real_values_and_the_provider_gets_none(gateway, provider, streamed):
    used = []

    def find_address(name: str) -> str:
        """Looks up where a tenant can be reached."""
        used.append(name)
        return json.dumps({"name": name, "email": "odile.brankov@example.org"})

    def send_mail(to: str, text: str) -> str:
        """Sends a message."""
        used.append((to, text))
        return f"Sent to {to}"

    provider.script += [
        Say(calls=[("find_address", '{"name": "[PERSON_1]"}')]),
        Say(calls=[("send_mail", '{"to": "[EMAIL_ADDRESS_1]", "text": "Dear [PERSON_1]"}')]),
        Say("I wrote to [PERSON_1]."),
        Say("To [EMAIL_ADDRESS_1]."),
    ]
    model = ChatOpenAI(
        model="smart", base_url=f"{gateway.server}/v1", api_key=gateway.key, streaming=streamed
    )
    agent = create_agent(model, [find_address, send_mail])
    turns = agent.invoke({"messages": [("user", "Remind Wren Halloway of the rent")]})["messages"]
    assert turns[-1].content == "I wrote to Wren Halloway."
    turns = agent.invoke({"messages": [*turns, ("user", "Where did it go?")]})["messages"]
    assert turns[-1].content == "To odile.brankov@example.org."
    assert used == ["Wren Halloway", ("odile.brankov@example.org", "Dear Wren Halloway")]
    assert not re.search("Wren|Halloway|odile|brankov", provider.everything)


def test_embeddings_work_as_the_refusal_of_token_ids_advises(gateway, provider):
    embeddings = OpenAIEmbeddings(
        model="smart",
        base_url=f"{gateway.server}/v1",
        api_key=gateway.key,
        check_embedding_ctx_length=False,
    )
    assert embeddings.embed_query("Where does Wren Halloway live?") == [0.25, 0.5]
    assert "Halloway" not in provider.everything
