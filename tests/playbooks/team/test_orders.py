"""What members and the user can tell a running team, and what each layer gets to see."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from playbooks.team.night import facts, refused
from rigs.tools import script

pytestmark = pytest.mark.heavy


@pytest.fixture
def busy(night):
    """Two projects. The shop has one engineer at work and a task waiting; the blog has one to spare."""
    shop = night.project("cart: Cart {hang write}", "pay: Pay {write}")
    night.up(shop, night.project("post: Post {hang write}", name="blog", hire=2), "--max-engineers", 2)
    night.hung("shop.cart")
    night.hung("blog.post")
    night.drive(lambda: len(night.run.open_attempts()) == 2)
    staff = [one for one in night.json("status")["team"] if one["role"] == "engineer"]
    night.spare = next(one["name"] for one in staff if one["state"] == "idle")
    night.worker = night.run.tasks["shop.cart"].agent
    return night


def test_each_layer_sees_only_its_own_level(busy):
    top, pm, engineer = (busy.brief(task) for task in ("orchestrator.plan", "pm-shop.plan", "shop.cart"))
    assert "Improve the blog" in top and "Improve the shop" in top and "schema" not in top
    assert "is pleased" in pm and "blog" not in pm
    assert "Keep the shop schema" in engineer and "LEARNINGS.md" in engineer
    assert "Pay" not in engineer and "blog" not in engineer

    top, pm, engineer = (
        busy.member(name, "status").stdout for name in ("orchestrator", "pm-shop", busy.worker)
    )
    assert f"{busy.spare}: idle" in top and "tasks waiting: 1" in top and "cart" not in top
    assert "pay · waiting" in pm and "blog" not in pm
    assert "cart" in engineer and "pay" not in engineer
    tree = busy.team("status").stdout
    assert (
        f"orchestrator: idle\n  pm-shop: idle · shop: 0 of 2 tasks done\n    {busy.worker}: working" in tree
    )


def test_the_orchestrator_moves_an_idle_engineer_but_no_busy_one(busy):
    assert refused(busy.member("orchestrator", "move", busy.worker, "blog"), "is working on shop.cart")
    assert busy.member("orchestrator", "move", busy.spare, "shop").returncode == 0
    busy.reach("shop.pay", "done")

    assert busy.history("shop.pay") == [(busy.spare, "done")]
    assert f"{busy.spare} moved from blog to shop" in busy.team("report").stdout


def test_hiring_stops_at_the_cap_and_dismissal_makes_room(busy):
    assert refused(busy.member("pm-blog", "hire"), "cap of 2")
    assert refused(busy.member("pm-shop", "dismiss", busy.spare), "is not on shop")
    assert refused(busy.member("pm-shop", "dismiss", busy.worker), "is working")
    assert busy.member("pm-blog", "dismiss", busy.spare).returncode == 0
    assert "Hired eng-4" in busy.member("pm-blog", "hire").stdout
    assert refused(busy.member(busy.spare, "status"), "is not on this team")


def test_bad_orders_change_nothing(busy):
    before = list(busy.run.tasks)
    for name, order, words in [
        (busy.worker, ["hire"], "is not for"),
        ("pm-shop", ["up", "spec.md"], "is not for"),
        ("pm-shop", ["move", busy.spare, "shop"], "is not for"),
        ("pm-shop", ["add", "x", "Text", "--project", "blog"], "shop alone"),
        ("pm-shop", ["add", "../x", "Text"], "such as login-api"),
        ("pm-shop", ["add", "x", " "], "give a text"),
        ("pm-shop", ["add", "x", "Text", "--after", "crat"], "Did you mean 'cart'"),
        ("pm-shop", ["add", "x", "Text", "--to", busy.spare], "not an engineer of shop"),
        ("pm-shop", ["add", "pay", "Something else"], "already has"),
        ("pm-shop", ["answer", "cart", "Yes"], "no question"),
    ]:
        assert refused(busy.member(name, *order), words), order
    assert refused(busy.team("hire"), "--project")
    assert (
        busy.member("pm-shop", "add", "pay", "Pay {write}").returncode == 0
    )  # a restarted PM repeats itself
    busy.engine.step()
    assert list(busy.run.tasks) == before


def test_an_agents_text_stays_text(busy):
    text = "--amend $(touch ~/ran) `touch ~/ran`; touch ~/ran {write}"
    busy.member("pm-blog", "add", "odd", "--", text)
    busy.reach("blog.odd", "done")

    assert busy.git("blog", "log", "-1", "--format=%s", busy.branch("blog.odd")) == f"[Task] odd: {text}"
    assert not (busy.home / "ran").exists()


def test_word_travels_one_level_at_a_time_and_blockers_reach_the_report(busy):
    busy.member(busy.worker, "tell", "The cart table is odd")
    busy.member("pm-shop", "tell", "We need a payment key", "--blocker")
    busy.member("orchestrator", "tell", "Copy the shop's auth", "--to", "blog")
    busy.member("orchestrator", "tell", "Both projects need Node 22", "--blocker")
    (busy.home / "gate").touch()
    status = busy.finish()

    assert "cart table" in busy.brief("pm-shop.check-in-1") and "shop's auth" in busy.brief(
        "pm-blog.check-in-1"
    )
    top = busy.brief("orchestrator.check-in-1")
    assert "payment key" in top and "cart table" not in top
    assert status["projects"][0]["blockers"] == ["pm-shop says: We need a payment key"]
    assert "orchestrator says: Both projects need Node 22" in busy.report()


def test_a_pm_answers_a_blocked_engineer_and_drops_a_task(night):
    run = night.up(night.project("a: A {ask; write}", "b: B {ask}", "c after b: C {write}", hire=0))
    night.drive(night.engine.is_stuck)

    assert "Which currency?" in night.brief("pm-shop.check-in-1")
    assert "Which currency?" in night.report()
    night.member("pm-shop", "answer", "a", "Euros")
    assert "shop.b, shop.c" in night.member("pm-shop", "drop", "b", "Out of scope").stdout
    status = night.finish()
    assert "(pm-shop answers in the user's place) Euros" in night.brief("shop.a", 2)
    assert [one["state"] for one in facts(status).values()] == ["done", "cancelled", "cancelled"]
    assert status["state"] == "done" and "Dropped by pm-shop: Out of scope" in night.report()
    assert refused(night.team("hire", "--run", run.folder), "has ended")


def test_the_user_answers_in_their_own_name_past_a_pms_limit_by_the_id_shown(night):
    shop = night.project("a: A {ask; ask; ask; ask; write}")
    night.up(shop, night.project("b: B {write}", name="blog"))
    for _ in range(3):
        night.reach("shop.a", "blocked")
        night.member("pm-shop", "answer", "a", "Dollars")
    night.reach("shop.a", "blocked")
    assert refused(night.member("pm-shop", "answer", "a", "Dollars"), "for the user")
    assert refused(night.member("pm-blog", "answer", "shop.a", "Yen"), "blog has no task")

    said = night.json("answer", "a", "Euros")
    assert (said["task"], said["state"]) == ("shop.a", "running") and said["next"]
    assert night.finish()["state"] == "done"
    assert "Euros" in night.brief("shop.a", 5) and "place) Euros" not in night.brief("shop.a", 5)


def test_a_pm_that_plans_nothing_has_not_finished(night):
    night.up(night.project("Something vague", hire=0))

    assert night.finish()["state"] == "failed"
    assert "still has no task" in night.report()


def test_many_agents_add_learnings_at_once_and_the_next_team_inherits_them(night):
    spec = night.project("a: A {learn write}")
    run = night.up(spec)
    learn = "orchestrate", "team", "as", "pm-shop", run.folder
    with ThreadPoolExecutor(8) as pool:
        orders = (["learn", f"教训 {n % 8}", "--problem", "one\n## two"] for n in range(10))
        assert {
            done.returncode for done in pool.map(lambda order: script(*learn, *order, env=night.env), orders)
        } == {0}
    night.finish()

    text = (run.folder / "LEARNINGS.md").read_text(encoding="utf-8")
    assert text.count("\n## ") == 9 and text.count("- **Problem:** one ## two\n") == 8
    assert "Lesson of a (eng-1)\n- **Solution:** Use a cursor" in text
    assert (night.up(spec).folder / "LEARNINGS.md").read_text(
        encoding="utf-8"
    ) == text and night.run is not run
