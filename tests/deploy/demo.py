"""What a newcomer does with the lines that `serve --demo` prints."""

import json
import re
import subprocess
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener


def printed(server, label):
    return re.search(rf"^{label}: +(\S+)$", server.log.read_text(), re.MULTILINE)[1]


def paste_curl_line(server):
    line = re.search(r"^curl .*", server.log.read_text(), re.MULTILINE)[0]
    output = subprocess.check_output(f"{line} --silent --include", shell=True, text=True)
    head, _, body = output.partition("\n\n")
    return head.lower(), json.loads(body)["choices"][0]["message"]["content"]


def sign_in(origin, user, password, *handlers):
    """The browser, its cookies, and the page that it lands on."""
    cookies = CookieJar()
    browser = build_opener(HTTPCookieProcessor(cookies), ProxyHandler({}), *handlers)
    login = f"{origin}/admin/login/?next=/admin/"
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.open(login).read().decode())[1]
    form = urlencode({"username": user, "password": password, "csrfmiddlewaretoken": token})
    landing = browser.open(Request(login, form.encode(), {"Origin": origin}))
    assert landing.url == f"{origin}/admin/"
    return browser, cookies, landing.read().decode()


def check_demo(server):
    head, answer = paste_curl_line(server)
    assert answer == "Write to Odile Brankov at odile.brankov@example.org."
    assert "x-allonym-anonymized: true" in head

    origin = printed(server, "Admin").removesuffix("/admin/")
    browser, _, page = sign_in(origin, printed(server, "User"), printed(server, "Password"))
    files = set(re.findall(r'(?:href|src)="(/static/[^"]+)"', page))
    assert any("unfold" in name and name.endswith(".css") for name in files)
    assert all(browser.open(origin + name).status == 200 for name in files)
