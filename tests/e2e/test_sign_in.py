"""The dashboard's sessions."""

import json

import pytest
from browser import Browser
from certificates import tls_files
from harness import Server, receipt, row, settings, tree
from postgres import sql
from selenium.webdriver.common.keys import Keys
from tokens import ALL_ROLES, Token

JSON = {"Content-Type": "application/json"}
BALANCER = {"Host": "localhost:8443"}


def sign_in(server, token):
    cookie = server.http("/sign-in", "POST", "{}", {**JSON, **BALANCER, **token.headers}).headers["Set-Cookie"]
    assert token.secret not in cookie
    return {**BALANCER, "Cookie": "other=1; " + cookie.partition(";")[0]}


def status(server, headers, target="/api/v1/projects"):
    return server.http(target, headers=headers).status


@pytest.mark.parametrize("data", ["postgres"], indirect=True)
def test_a_session_holds_and_ends_on_every_replica(server):
    token = Token(server.data, "read")
    with Server(server.data) as other:
        first, second = sign_in(server, token), sign_in(server, token)
        assert status(other, first) == 200
        assert "Max-Age=0" in other.http("/sign-out", "POST", "{}", {**JSON, **first}).headers["Set-Cookie"]
        assert (status(server, first), status(server, second)) == (401, 200)
        sql(server.data, "UPDATE sessions SET expires = 1")
        assert status(other, second) == 401
        third = sign_in(other, token)
        assert sql(server.data, "SELECT count(*) FROM sessions") == "1"
        token.revoke()
        assert status(server, third) == 401


def test_a_session_only_reads_and_only_for_its_own_pages(server):
    session = sign_in(server, Token(server.data, ALL_ROLES, "--project", "p"))
    assert json.loads(server.http("/api/v1/session", headers=session).text)["roles"] == ["ROLE_READ"]
    assert status(server, session, "/api/v1/gate?project=q") == 403
    assert status(server, {"Authorization": "Bearer " + session["Cookie"].rpartition("=")[2]}) == 401
    assert server.http("/sign-in", "POST", "{}", {**JSON, **session}).status == 400
    assert status(server, {**session, "Sec-Fetch-Site": "same-site"}) == 401
    assert server.http("/sign-out", "POST", "a=1", {"Content-Type": "text/plain", **session}).status == 400
    assert status(server, {**JSON, **session}, "/sign-out") == 400
    assert status(server, session) == 200


def test_signing_in_and_out_in_a_browser(tmp_path):
    authority, flags = tls_files(tmp_path)
    token = Token(tmp_path / "data", "read,ingest", "--project", "engine", name="reviewers")
    browser = Browser()
    with Server(tmp_path / "data", *flags) as server, browser.driver:
        server.run("ingest", tree("t", settings(kernels=("rope",)), a=receipt(row("rope"))), "--project", "engine",
                   "--tls-ca", authority, env=token.env, expect=0)
        browser.driver.execute_cdp_cmd("Security.setIgnoreCertificateErrors", {"ignore": True})

        def enter(secret):
            browser.wait_for("Sign in")
            field = browser.find("input:focus")
            field.clear()
            field.send_keys(secret, Keys.ENTER)

        browser.driver.get(server.url + "/kernel?id=rope")
        enter("kg_" + "0" * 32)
        browser.wait_for("does not know that token")
        enter(f" {token.secret} ")
        browser.wait_for("rope")
        assert browser.text("#account") == "reviewers Sign out"
        assert browser.driver.current_url == server.url + "/kernel?id=rope&project=engine"
        [cookie] = browser.driver.get_cookies()
        assert (cookie["httpOnly"], cookie["secure"], cookie["sameSite"]) == (True, True, "Strict")

        browser.find("#account button").click()
        enter(token.secret)
        browser.wait_for("rope")
        token.revoke()
        browser.wait_for("Sign in")
        assert "rope" not in browser.text("body")
        assert [message for message in browser.console() if "401" not in message] == []


def test_two_ports_keep_their_sessions_and_another_projects_link_has_a_way_back(tmp_path):
    tokens = [Token(tmp_path / name, "read", "--project", name, name=name) for name in ("one", "two")]
    browser = Browser()
    with Server(tmp_path / "one") as one, Server(tmp_path / "two") as two, browser.driver:
        for server, token in zip((one, two), tokens):
            browser.driver.get(server.url + "/?project=other")
            browser.wait_for("Sign in")
            browser.find("input:focus").send_keys(token.secret, Keys.ENTER)
            browser.wait_for("This link is for the project other")
        browser.click("main a", "Go to two")
        browser.wait_for("No results yet")
        browser.open(one.url)
        assert browser.text("#account") == "one Sign out"
