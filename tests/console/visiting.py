"""Using the admin's pages as a browser does, without one."""

from html.parser import HTMLParser

from django.test import Client

from allonym.console.scoping import SESSION_KEY


def visitor(user, tenant=None):
    client = Client()
    client.force_login(user)
    if tenant:
        session = client.session
        session[SESSION_KEY] = tenant.pk
        session.save()
    return client


def errors(response):
    assert response.status_code == 200
    return {name: " ".join(said) for name, said in response.context["form"].errors.items()}


def shown_once(response):
    assert "no-store" in response["Cache-Control"]
    assert "value" in response.context, errors(response)
    return response.context["value"]


class _Fields(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values, self._select, self._area = {}, None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, kind = attributes.get("name"), attributes.get("type")
        if tag == "input" and name and kind in ("checkbox", "radio"):
            if "checked" in attributes:
                self.values.setdefault(name, []).append(attributes.get("value", "on"))
        elif tag == "input" and name and kind != "file":
            self.values[name] = attributes.get("value") or ""
        elif tag == "select":
            self._select = name
        elif tag == "option" and self._select:
            if "selected" in attributes or self._select not in self.values:
                self.values[self._select] = attributes.get("value") or ""
        elif tag == "textarea" and name:
            self._area, self.values[name] = name, ""

    def handle_data(self, data):
        if self._area:
            self.values[self._area] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._area = None


def submit(client, page, **changes):
    """Sends a page's fields as they are shown, with changes. None unticks a box.

    `page` is a URL, or the response that shows a form again.
    """
    shown = client.get(page) if isinstance(page, str) else page
    assert shown.status_code == 200
    fields = _Fields(shown.text).values | changes
    address = shown.wsgi_request.get_full_path()
    return client.post(address, {name: v for name, v in fields.items() if v is not None})


def confirm(client, response, **changes):
    return submit(client, response, confirmed=response.context["confirmation"], **changes)


def post_json(client, address, **body):
    return client.post(address, body, content_type="application/json")
