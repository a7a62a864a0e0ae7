"""The dashboard in Chromium, used as an analyst would."""

import json
import re
import subprocess

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from propense.features.synthetic_store import MARGINS, sample_files
from tests.server import Server, new_name, ok

MARKUP = "<img src=x onerror=alert(1)>"
TABS = ("quality", "inside", "policy", "try", "offers", "versions")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def choose_file(scope, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    scope.get_by_label("Choose a file").set_input_files(file)


def upload_in_dialog(page, name, text):
    press(page, "Upload a file")
    choose_file(page.get_by_role("dialog"), name, text)
    expect(page.get_by_role("button", name="Use only some rows")).to_be_visible()


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download CSV")
    return pl.read_csv(download.value.path())


def open_page(page, server, address):
    page.goto("about:blank")
    page.goto(f"{server.url}/#/{address}")
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)


def test_from_a_spreadsheet_to_a_mailing_list_and_on_to_next_week(page, server):
    files, name = sample_files(600), new_name()
    page.goto(server.url)
    choose_file(page, f"{name}.csv", files["history.csv"])
    expect(page.get_by_text("3,600 rows")).to_be_visible()
    expect(page.get_by_role("img", name="Histogram of age")).to_be_visible()
    dataset_url = page.url

    follow(page, "Train a model")
    targets = page.get_by_role("group", name="Targets")
    targets.get_by_role("searchbox").fill("buy_")
    press(targets, "Tick these")
    page.get_by_role("group", name="Left out").get_by_role("checkbox", name="cutoff").check()
    page.get_by_role("radio", name="Fast").check()
    press(page, "Train")
    expect(page.get_by_text("Version 1 is live")).to_be_visible()
    model = server.model(name)
    assert (model["outputs"], model["id_column"]) == (list(MARGINS), "customer_id")
    assert "cutoff" not in model["inputs"]

    follow(page, "Choose a policy")
    page.get_by_role("radio", name="Profit").check()
    page.get_by_label("One margin for all").fill("8")
    page.get_by_label("Cost of one offer").fill("2")
    press(page, "Compare policies")
    press(page, "Use this policy")
    expect(page.get_by_text("Version 1 now uses")).to_be_visible()
    assert server.model(name)["objective"]["cost"] == 2

    follow(page, "Scores and offers")
    upload_in_dialog(page, "customers.csv", files["customers.csv"])
    page.get_by_role("radio", name="Plan a campaign").check()
    page.get_by_label("Budget", exact=True).fill("300")
    page.get_by_label("Hold out").fill("20")
    press(page, "Start")
    offers = downloaded(page)
    opted_out = pl.read_csv(files["customers.csv"].encode()).filter(opted_out="yes")["customer_id"]
    assert offers.height == 150 and not set(offers["customer_id"]) & set(opted_out)
    upload_in_dialog(page, "outcomes.csv", files["outcomes.csv"])
    press(page, "Measure")
    expect(page.get_by_text("95% interval")).not_to_have_count(0)

    page.goto(dataset_url)
    press(page, "Add rows")
    choose_file(page.get_by_role("dialog"), "outcomes.csv", files["outcomes.csv"])
    expect(page.get_by_text("4,200 rows ·")).to_be_visible()
    open_page(page, server, f"models/{name}/versions")
    press(page, "Retrain")
    press(page.get_by_role("dialog"), "Retrain")
    expect(page.get_by_role("heading", name="Against the live version")).to_be_visible()
    assert server.model(f"{name}@2")["findings"]["rows"]["used"] == 4200

    ok(server.http.put(f"/v1/models/{name}/aliases/production", json={"version": 1}))
    open_page(page, server, f"models/{name}/versions")
    for action, live in (("Make live", 2), ("Roll back", 1)):
        press(page, action)
        press(page.get_by_role("dialog"), action)
        expect(page.get_by_text(f"Version {live} is live.")).to_be_visible()
        assert server.model(name)["version"] == live
    press(page, "Set the schedule")
    expect(page.get_by_role("button", name="Stop the schedule")).to_be_visible()
    assert ok(server.http.get(f"/v1/models/{name}/schedule"))["cron"] == "0 3 * * 1"


def test_an_ambiguous_file_is_settled_with_a_click(page, server):
    page.goto(server.url)
    choose_file(page, "days.csv", "day,sales\n01/02/2024,5\n03/04/2024,7\n")
    page.get_by_role("button", name="Month first").click()

    expect(page.get_by_role("cell", name="2024-03-04")).to_be_visible()


def test_batch_scores_use_the_chosen_rows_and_policy(page, server, shop):
    open_page(page, server, "models/shop/offers")
    page.get_by_label("Customers").select_option(shop.dataset["id"])
    press(page, "Use only some rows")
    page.get_by_label("Column", exact=True).select_option("age")
    page.get_by_label("Comparison").select_option("lt")
    page.get_by_label("Value", exact=True).fill("30")
    page.get_by_label("Select", exact=True).select_option("top_k")
    press(page, "Start")
    scores = downloaded(page)

    assert scores["customer_id"].equals(shop.table.filter(pl.col("age") < 30)["customer_id"])
    assert set(scores["selected"].str.split("|").list.len()) == {3}


def test_trying_a_row_gives_scores_reasons_and_a_curl_command_that_works(page, server, shop):
    open_page(page, server, "models/shop/try")
    page.get_by_label("age", exact=True).fill("81")
    page.keyboard.press("Enter")
    expect(page.get_by_role("list", name="Reasons for").first).to_contain_text("age")
    reply = subprocess.run(page.locator("pre").inner_text(), shell=True, capture_output=True, check=True)
    [prediction] = json.loads(reply.stdout)["predictions"]

    expect(page.locator(".selection .badge")).to_have_text(prediction["selected"])
    expect(page.get_by_role("list", name="Scores")).to_contain_text(
        f"{max(prediction['scores'].values()):.1%}"
    )


def test_a_running_job_shows_its_curve_and_can_be_cancelled(page, server, shop):
    endless = {"epochs": 5000, "early_stopping": False, "batch_size": 4}
    request = {
        "dataset": shop.dataset["id"],
        "targets": ["buy_toys"],
        "preset": "classic",
        "training": endless,
    }
    job = server.submit(f"{new_name()}/train", **request)
    open_page(page, server, f"jobs/{job['id']}")
    expect(page.get_by_role("img", name="Learning curve")).to_be_visible()
    press(page, "Cancel")

    expect(page.get_by_text("The job was cancelled")).to_be_visible()
    assert server.job(job)["status"] == "cancelled"


@pytest.mark.parametrize("target", ["label", "amount"])
def test_markup_in_the_data_stays_text_on_every_page_at_phone_width(page, server, target):
    rng, name = np.random.default_rng(0), new_name()
    values = rng.normal(size=400)
    labels = np.array([MARKUP, "__proto__", "plain"])[np.digitize(values, [-0.5, 0.5])]
    table = pl.DataFrame({MARKUP: values, "constructor": labels[::-1], "label": labels, "amount": 3 * values})
    dataset = server.upload(table, name=MARKUP)
    request = {"dataset": dataset["id"], "targets": [target], "features": [MARKUP, "constructor"]}
    job = server.wait(server.submit(f"{name}/train", **request, preset="classic", network={"hidden": [3]}))
    page.set_viewport_size({"width": 375, "height": 700})
    addresses = [
        "",
        "datasets",
        f"datasets/{dataset['id']}",
        f"train?dataset={dataset['id']}",
        "models",
        "jobs",
    ]

    for address in [*addresses, f"jobs/{job['id']}", *(f"models/{name}/{tab}" for tab in TABS)]:
        open_page(page, server, address)
        assert page.locator("main img, main [role=alert]").count() == 0, address
        assert page.locator("html").evaluate("root => root.scrollWidth") <= 375, address
    open_page(page, server, f"models/{name}/inside")
    expect(page.get_by_role("img", name="units and weights")).to_contain_text("<img src=x")
    expect(page.get_by_role("list", name="Importance")).to_contain_text(MARKUP)


def test_the_content_policy_allows_only_the_servers_own_files(server):
    policy = server.http.get("/").headers["content-security-policy"]

    assert "default-src 'none'" in policy and set(re.findall(r"-src ([^;]+)", policy)) == {"'none'", "'self'"}


def test_signing_in_by_keyboard_and_the_empty_and_error_states(page, tmp_path):
    with Server(tmp_path / "store", api_key="a-key-for-tests", workers=0) as server:
        open_page(page, server, "models")
        page.keyboard.type("wrong\n")
        expect(page.get_by_role("alert")).to_contain_text("unknown")
        page.keyboard.press("Control+a")
        page.keyboard.type("a-key-for-tests\n")
        expect(page.get_by_text("No models yet")).to_be_visible()
        for _ in range(2):
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Train a model")).to_be_visible()

        follow(page, "Datasets")
        choose_file(page, "empty.csv", "")
        expect(page.get_by_role("alert")).to_contain_text("empty")
        choose_file(page, "tiny.csv", "a,b\n1,2\n3,4\n")
        expect(page.get_by_text("2 rows ·")).to_be_visible()
        open_page(page, server, "models/nothing")
        expect(page.get_by_role("heading", name="Not found")).to_be_visible()
        server.stop()
        follow(page, "Jobs")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
