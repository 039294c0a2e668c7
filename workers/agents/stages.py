"""How far an agent has come, and what that allows."""

from workers.agents.responses import Stage

# Finishing goals shows less than predicting well, so by itself it takes an agent only this far.
MAX_COMPETENCE_FROM_GOALS = 0.45
_CURRICULUM: tuple[tuple[Stage, int, float], ...] = (("autonomy", 30, 0.55), ("growth", 10, 0.25))
_DEVELOPMENT = (("mastering", 0.80), ("applying", 0.55), ("developing", 0.30))
EXPLORING = "exploring"


def competence(*, goals: int, completed: int) -> float:
    """Return the share of its goals that an agent completed, up to `MAX_COMPETENCE_FROM_GOALS`."""
    return min(completed / goals, MAX_COMPETENCE_FROM_GOALS) if goals else 0.0


def curriculum_stage(*, goals: int, competence: float) -> Stage:
    """Return the highest stage for which an agent has both the goals and the competence."""
    return next(
        (stage for stage, needed, level in _CURRICULUM if goals >= needed and competence >= level), "foundation"
    )


def development(*, competence: float) -> str:
    """Name a level of competence: exploring, developing, applying or mastering."""
    return next((name for name, level in _DEVELOPMENT if competence >= level), EXPLORING)


def may_change_itself(stage: Stage) -> bool:
    """Whether a stage allows self edits, meta edits and forging skills."""
    return stage != "foundation"
