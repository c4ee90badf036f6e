"""Plans that are stored at a gate, in a vote, or with the files of an earlier attempt.

`begin` leaves the run in that state with no driver, and `finish` ends it. `starts` is every attempt
that a worker begins in the whole story, and `artifacts` the files that must be listed at the end.
"""

from released.stories import COMMANDS, task
from released.user import WORKER

PASS, FAIL = "Nothing is missing.\nVERDICT: PASS\n[DONE]", "It has no prices.\nVERDICT: FAIL\n[DONE]"


class PlanStory:
    artifacts = {}

    def write(self, user, script, *tasks):
        user.write("script.json", script)
        plan = {"goal": "Export orders", "max_parallel": 1, "agents": COMMANDS, "tasks": tasks}
        user.write("plan.json", plan)

    def finish(self, user):
        user.checks_status("in flight")
        user.release()
        user.runs("end", "run", user.run)


class Check(PlanStory):
    """A check that failed once is running again."""

    starts = ["build-1", "build.check-1", "build-2", "build.check-2", "ship-1"]

    def begin(self, user):
        script = {"build.check": [{"say": "1 failed", "exit": 1}, {"say": "2 passed", "hold": True}]}
        build = task("build", "dev", check=[*WORKER, "--check"])
        self.write(user, script, build, task("ship", "qa", "build"))
        user.drives_until_started("build.check-2", "run", "plan.json")


class Review(PlanStory):
    """A reviewer is at its second round."""

    starts = ["design-1", "design.review-1", "design-2", "design.review-2", "build-1"]

    def begin(self, user):
        script = {"design.review": [{"say": FAIL}, {"say": PASS, "hold": True}]}
        design = task("design", "architect", review={"by": "qa"})
        self.write(user, script, design, task("build", "dev", "design"))
        user.drives_until_started("design.review-2", "run", "plan.json")


class Approval(PlanStory):
    """A result that has passed its review awaits the user."""

    starts = ["design-1", "design.review-1", "build-1"]
    artifacts = {"design": {"design.md": "Two tables."}}

    def begin(self, user):
        script = {"design": {"artifacts": self.artifacts["design"]}, "design.review": {"say": PASS}}
        design = task("design", "architect", review={"by": "qa"}, approve=True)
        self.write(user, script, design, task("build", "dev", "design"))
        user.runs("asks", "run", "plan.json")

    def finish(self, user):
        assert [question["kind"] for question in user.checks_status("in flight")["questions"]] == ["approve"]
        user.runs("accepted", "accept", "--task", "design")
        user.runs("end", "run", user.run)


class Vote(PlanStory):
    """Two of three agents have voted."""

    starts = ["pick.pm-1", "pick.qa-1", "pick.dev-1", "design-1"]

    def begin(self, user):
        script = {
            "pick.pm": {"say": "Everyone opens it.\nCHOICE: CSV\n[DONE]"},
            "pick.qa": {"say": "It keeps the types.\nCHOICE: JSON\n[DONE]"},
            "pick.dev": {"say": "It is less work.\nCHOICE: CSV\n[DONE]", "hold": True},
        }
        pick = task("pick", ["pm", "qa", "dev"], choices=["CSV", "JSON"])
        self.write(user, script, pick, task("design", "architect", "pick"))
        user.drives_until_started("pick.dev-1", "run", "plan.json")

    def finish(self, user):
        super().finish(user)
        assert user.seen["end"]["json"]["tallies"] == {"pick": {"CSV": ["pm", "dev"], "JSON": ["qa"]}}


class Rejected(PlanStory):
    """The review refused an attempt that made a file, and the next attempt is at work."""

    starts = ["data-1", "offer-1", "offer.review-1", "offer-2", "offer.review-2", "send-1"]
    artifacts = {"data": {"orders.csv": "id,total"}, "offer": {"offer.md": "Nine euros."}}

    def begin(self, user):
        script = {
            "data": {"artifacts": self.artifacts["data"]},
            "offer": [
                {"artifacts": {"draft.md": "No prices yet."}},
                {"artifacts": self.artifacts["offer"], "hold": True},
            ],
            "offer.review": [{"say": FAIL}, {"say": PASS}],
        }
        offer = task("offer", "pm", "data", review={"by": "qa"})
        self.write(user, script, task("data", "dev"), offer, task("send", "ops", "offer"))
        user.drives_until_started("offer-2", "run", "plan.json")


class Amended(PlanStory):
    """A finished task that made a file got a new prompt, and is at work on that."""

    starts = ["data-1", "offer-1", "send-1", "offer-2", "send-2"]
    artifacts = {"data": {"orders.csv": "id,total"}, "offer": {"abroad.md": "Ten dollars."}}

    def begin(self, user):
        script = {
            "data": {"artifacts": self.artifacts["data"]},
            "offer": [
                {"artifacts": {"home.md": "Nine euros."}},
                {"artifacts": self.artifacts["offer"], "hold": True},
            ],
        }
        tasks = task("data", "dev"), task("offer", "pm", "data"), task("send", "ops", "offer")
        self.write(user, script, *tasks)
        user.runs("done once", "run", "plan.json")
        user.runs("amended", "amend", "--task", "offer", "--prompt", "Make the offer for abroad.")
        user.drives_until_started("offer-2", "run", user.run)


PLANS = {kind.__name__.lower(): kind() for kind in (Check, Review, Approval, Vote, Rejected, Amended)}
