import pytest

from workers.lessons.dedupe.incidents import bears_out

STORY = "Browsers still saw the expired certificate because nginx was never reloaded."


@pytest.mark.parametrize(
    ("story", "advice", "agrees"),
    [
        (STORY, "Always reload nginx after renewing a certificate.", True),
        ("The build broke because I forgot to pin the image.", "Pin the base image.", True),
        ("The job timed out because it didn't set a timeout.", "Always set a timeout.", True),
        (STORY, "Never reload nginx after renewing a certificate.", False),
        (STORY, "Avoid reloading nginx.", False),
        ("Requests were dropped because nginx was reloaded.", "Always reload nginx.", False),
        ("It did not work because nginx was reloaded.", "Always reload nginx.", False),
        ("Keep nginx running, because it must never be reloaded.", "Always reload nginx.", False),
    ],
)
def test_a_story_of_an_omission_bears_out_the_advice_to_do_it(story, advice, agrees):
    assert bears_out(story, advice) is agrees
