"""Real Chromium, driven as a user would."""

import csv
import os
import shutil
from pathlib import Path

from harness import wait_until
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage"]


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or ""
        # Chromium's sandbox does not start as root.
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.emulate()

    def emulate(self, width=1400, scheme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def settle(self):
        settled = "[data-link=live] main:not([aria-busy], :has([aria-busy]))"
        wait_until(lambda: self.evaluate("document.querySelector(arguments[0]) !== null", settled))

    def open(self, url):
        self.driver.get(url)
        self.settle()

    def reload(self):
        self.driver.refresh()
        self.settle()

    def texts(self, selector):
        """As they are shown, with white space as single spaces."""
        texts = self.evaluate("[...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)
        return [" ".join(text.split()) for text in texts]

    def text(self, selector="main"):
        return " ".join(self.texts(selector))

    def wait_for(self, text, selector="main"):
        try:
            wait_until(lambda: text in self.text(selector), seconds=60)
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared in: {self.text('body')}") from None

    def find(self, selector, text=""):
        return next(one for one in self.driver.find_elements(By.CSS_SELECTOR, selector) if text in one.text)

    def click(self, selector, text=""):
        def clicks():
            # A page that follows the server may be drawn again between finding an element and clicking it.
            try:
                self.find(selector, text).click()
            except StaleElementReferenceException:
                return False
            return True

        wait_until(clicks, seconds=60)
        self.settle()

    def choose(self, label, value):
        Select(self.find(f"select[name='{label}']")).select_by_value(value)
        self.settle()

    def press(self, *keys, holding=None):
        actions = ActionChains(self.driver, duration=0)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()

    def download_csv(self, button, name):
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": os.getcwd()})
        self.click("button", button)
        wait_until(lambda: Path(name).exists() and Path(name).stat().st_size > 0)
        with open(name, encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    def console(self):
        """What was logged since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
