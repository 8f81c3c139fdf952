import pytest

from service.web.routes import OPERATIONS


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://site.example"},
        {"Origin": "https://site.example", "Content-Type": "text/plain"},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "http://127.0.0.1:8077.site.example"},
        {"Host": "site.example:8077"},
        {"Host": "127.0.0.1.site.example"},
        {"Host": "site.example@127.0.0.1"},
        {"Host": ""},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_web_pages_are_kept_out(api, headers):
    for method, path in (("POST", "/ingest"), ("GET", "/health"), ("OPTIONS", "/recall")):
        response = api.http.request(method, path, content='{"content": "planted"}', headers=headers)
        assert (response.status_code, response.json()["code"]) == (403, "forbidden")
        assert not any(name.startswith("access-control") for name in response.headers)
    assert api.health()["total_memories"] == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost"},
        {"Host": "LOCALHOST:8077"},
        {"Host": "[::1]:8077"},
        {"Origin": "http://127.0.0.1:8077", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "http://localhost:8077"},
        {"Sec-Fetch-Site": "none"},
    ],
)
def test_this_machine_is_let_in(api, headers):
    assert api.call("GET", "/health", headers=headers)["status"] == "ok"


def test_every_route_but_health_needs_the_token(start):
    api = start(token="sesame")
    for method, path in [(each.method, each.path) for each in OPERATIONS] + [("GET", "/openapi.json")]:
        api.call(method, path, 200 if path == "/health" else 401)


@pytest.mark.parametrize("header", ["X-HMR-Token: {}", "X-API-Key: {}", "Authorization: Bearer {}"])
def test_each_way_of_sending_the_token(start, header):
    api = start(token="sésame")
    for token, status in (("sésame", 200), ("sésam", 401), ("sésame!", 401)):
        api.call("GET", "/status", status, headers=[header.format(token).encode().split(b": ")])
    api.get("/status", 401, key="sésame")
