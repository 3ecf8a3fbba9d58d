"""Reading pages as a person would, without a browser."""

from bs4 import BeautifulSoup
from fastapi.testclient import TestClient

OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}
TOKEN = "a-token-for-the-tests"


class Client(TestClient):
    """It has `TOKEN`, which the server takes unless a test sets another."""

    def __init__(self, app, **options):
        super().__init__(app, headers={"Authorization": f"Bearer {TOKEN}"}, **options)

    def page(self, address, status=200):
        return read(self.get(address), status)

    def send_form(self, address, **fields):
        return self.post(address, data=fields, headers=OWN_PAGE)


def read(response, status=200):
    assert response.status_code == status, response.text
    return BeautifulSoup(response.text, "html.parser")


def text(element):
    """What shows, which leaves out the tips of drawings."""
    return " ".join("".join(each for each in element.strings if each.parent.name != "title").split())


def texts(page, selector):
    return [text(element) for element in page.select(selector)]


def rows(page, within="main"):
    return [texts(row, "td") for row in page.select(f"{within} tbody tr")]


def facts(page, within="main"):
    return {text(fact.dt): text(fact.dd) for fact in page.select(f"{within} .facts > div")}
