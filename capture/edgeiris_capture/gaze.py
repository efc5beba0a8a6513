"""The grid that a wearer is led through: nine gaze points and eleven screen brightnesses."""

from dataclasses import dataclass

GAZE_POINTS = range(1, 10)  # in reading order, as the wearer sees them
BRIGHTNESS_LEVELS = range(1, 12)  # darkest first
CENTRE = 5
_STEP_DEGREES = (15.0, 11.0)


@dataclass(frozen=True, slots=True)
class Prompt:
    """What the app should show."""

    point: int  # 0 where the target is off the grid
    right_degrees: float  # relative to the head
    up_degrees: float
    brightness: float  # 0 to 1

    @property
    def level(self) -> int:
        return BRIGHTNESS_LEVELS[round(self.brightness * (len(BRIGHTNESS_LEVELS) - 1))]

    @classmethod
    def at(cls, point: int, level: int) -> "Prompt":
        row, column = divmod(point - 1, 3)
        brightness = BRIGHTNESS_LEVELS.index(level) / (len(BRIGHTNESS_LEVELS) - 1)
        return cls(point, (column - 1) * _STEP_DEGREES[0], (1 - row) * _STEP_DEGREES[1], brightness)
