"""Headless Chromium, driven through Selenium. Starting it is slow, so one serves all the tests of a process."""

import json
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from bench.demo.programs import PATIENCE_S

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--window-size=1280,1000", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def find_program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on PATH; ./dev test installs it"
    return path


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = find_program("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.add_experimental_option("perfLoggingPrefs", {"enablePage": False})
        self.driver = webdriver.Chrome(service=Service(find_program("chromedriver")), options=options)
        self.driver.set_script_timeout(PATIENCE_S)

    def open(self, url):
        self.driver.get(url)

    def run(self, script, *arguments):
        """Runs the body of a function in the page. If it returns a promise, this waits for it."""
        return self.driver.execute_script(script, *arguments)

    def wait_until(self, condition):
        try:
            return WebDriverWait(self.driver, PATIENCE_S, 0.1, [StaleElementReferenceException]).until(
                lambda _: condition())
        except TimeoutException:
            raise AssertionError(f"waited in vain, with this on the page:\n{self.text('body')}\n{self.errors()}")

    def texts(self, selector):
        """Of the elements that can be seen."""
        return self.run("return [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
                        ".map((e) => e.innerText ?? e.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def rows(self, selector):
        return [[cell.strip() for cell in row.split("\t")] for row in self.texts(f"{selector} tbody tr")]

    def wait_for(self, selector, text=""):
        self.wait_until(lambda: any(text in each for each in self.texts(selector)))

    def find(self, selector):
        self.wait_for(selector)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        element = self.find(selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def type(self, selector, text):
        """Over what was there."""
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text)

    def choose(self, selector, text):
        self.wait_until(lambda: text in self.run("return [...arguments[0].options].map((o) => o.text)",
                                                 self.find(selector)))
        Select(self.find(selector)).select_by_visible_text(text)

    def value(self, selector):
        return self.find(selector).get_property("value")

    def errors(self):
        """What the console has had since the last call, but for requests that failed."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("SEVERE", "WARNING") and entry["source"] != "network"]

    def requests(self):
        """The URLs that pages have asked for since the last call."""
        messages = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [message["params"]["request"]["url"] for message in messages
                if message["method"] == "Network.requestWillBeSent"]

    def leave(self):
        self.open("about:blank")
        self.errors()
        self.requests()
