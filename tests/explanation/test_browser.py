"""The report and the pictures, as headless Chromium lays them out."""

import pytest

import treecompile as tc
from tests.support.models import shape, table_for, with_leaves

pytestmark = pytest.mark.slow

# Pairs of texts that overlap; texts that straddle the edge of a card, or leave the picture.
FAULTS_OF_PICTURES = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
    const box = element => [element.textContent, element.getBoundingClientRect()];
    const texts = [...svg.querySelectorAll("text")].map(box);
    const cards = [...svg.querySelectorAll("rect[rx]")].map(box);
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    const within = (a, b) => a.left >= b.left && a.right <= b.right
        && a.top >= b.top && a.bottom <= b.bottom;
    return texts.filter(([, a], i) => !within(a, svg.getBoundingClientRect())
        || texts.slice(0, i).some(([, b]) => meet(a, b))
        || cards.some(([, b]) => meet(a, b) && !within(a, b))).map(([text]) => text);
})"""

UNFOLD = "() => document.querySelectorAll('details').forEach(each => each.open = true)"


@pytest.fixture
def page(browser):
    # Without the page's own policy, so that escaping alone has to keep names inert.
    context = browser.new_context(bypass_csp=True, offline=True)
    yield context.new_page()
    context.close()


def test_a_branch_folds_and_a_script_tag_is_inert(page, markup, tmp_path):
    outlook, humidity, _ = markup.features
    rows = {outlook.name: outlook.categories, humidity.name: [1, 2, 3]}
    rows[markup.targets[0]] = [*markup.classes, markup.classes[0]]
    path, script = tmp_path / "report.html", markup.classes[0]
    tc.report(markup, path, data=rows)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())

    leaf, branch = page.locator(".leaf").first, page.locator(".outline summary").nth(1)
    assert leaf.is_visible()
    branch.click()
    assert not leaf.is_visible()
    assert page.locator(".leaf .test", has_text=script).is_visible()
    branch.click()
    assert leaf.is_visible()

    page.evaluate(UNFOLD)
    assert page.evaluate("window.ran") is None
    assert page.locator("script, [onerror]").count() == 0
    assert requests == [path.as_uri()]
    assert page.locator("figure svg").count() == 8
    assert page.evaluate(FAULTS_OF_PICTURES) == []
    for width in 1280, 360:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width

    # The same name does run once its escaping is undone, so the checks above can fail.
    unescaped = path.read_text(encoding="utf-8").replace("&lt;", "<").replace("&gt;", ">")
    path.write_text(unescaped, encoding="utf-8")
    page.reload()
    assert page.evaluate("window.ran") == 1


@pytest.mark.parametrize("name", ["binary_boosting", "multiclass_boosting", "poisson"])
def test_an_ensembles_pages_fit_a_wide_window_and_a_narrow_one(page, name):
    model = shape(name)
    rows = table_for(model)
    rows["y"] = (other := with_leaves(model, lambda values: values.round())).predict(rows)
    changes = tc.diff(model, other, data=rows, label="y").render("html").decode()
    for html in tc.report(model, data=rows, label="y", target="python"), changes:
        page.set_content(html)
        page.evaluate(UNFOLD)
        for width in 1280, 360:
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.evaluate(FAULTS_OF_PICTURES) == []
    assert_nothing_overlaps(page, tc.plot(model, data=rows, row=1))


def assert_nothing_overlaps(page, picture):
    page.set_content(picture.render().decode())
    assert page.locator("text").count() > 3
    assert page.evaluate(FAULTS_OF_PICTURES) == []


def test_long_and_awkward_names_fit(page, markup):
    for model in markup, shape("classification_tree"), shape("multiclass_boosting"):
        assert_nothing_overlaps(page, tc.plot(model))
        assert_nothing_overlaps(page, tc.plot(model, max_depth=2))
        assert_nothing_overlaps(page, tc.plot(model, kind="importances"))


@pytest.mark.parametrize(
    ("table", "label", "options"),
    [
        ("heart_binary", "hd", {"max_depth": 4}),
        ("boston", "MEDV", {"max_depth": 5}),
        ("soybean", "class", {"ccp_alpha": 0}),
        ("credit_g", "class", {"algorithm": "c45"}),
    ],
)
def test_nothing_overlaps_for_public_tables(page, corpus, table, label, options):
    data = corpus / f"tables/{table}.csv"
    model = tc.train(data, label=label, **options)
    for kind in "tree", "importances", "pruning", "confusion" if model.classes else "steps":
        picture = tc.plot(model, kind=kind, data=data)
        assert_nothing_overlaps(page, picture)
