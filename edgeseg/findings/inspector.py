"""One frame in; its hot spots and the alerts that they cause out."""

import math

from edgeseg.errors import SettingsError
from edgeseg.findings.blobs import Spot
from edgeseg.findings.detector import Detector, counts_per_kelvin
from edgeseg.findings.limit import StuckPixels
from edgeseg.findings.motion import find_shift
from edgeseg.findings.profile import shipped_path
from edgeseg.findings.scene import Scene
from edgeseg.findings.shutter import Shutter
from edgeseg.findings.story import Story, is_news
from edgeseg.findings.tracker import Track, Tracker
from edgeseg.records.finding import Alert, Event, Hotspot
from edgeseg.records.frame import Frame
from edgeseg.settings.findings import FindingsSettings

# Frames that carry no times are taken to be this far apart.
USUAL_STEP_S = 1 / 30
# A gap in the frames says nothing about what was in view, so it counts as no more than this.
LONGEST_STEP_S = 0.3
# Frames this far apart are a time lapse, and each is judged at once.
TIME_LAPSE_S = 1.0
# After a gap this long, the camera could be anywhere.
NEW_SCENE_S = 10.0


class Inspector:
    """Finds, grades and follows faults. It sees only the frame, so no mask can hide one."""

    def __init__(self, settings: FindingsSettings) -> None:
        self._settings = settings
        self._detector = Detector(settings)
        self._findings = 0
        self._forget()

    def _forget(self) -> None:
        self._tracker = Tracker(self._settings.forget_s)
        self._stuck, self._shutter = StuckPixels(), Shutter()
        self._frame: Frame | None = None
        self._scene: Scene | None = None
        self._doubted: list[Spot] = []
        # The scene's own clock only runs forward. It read `_moved_s` when the picture last changed.
        self._clock_s = self._gap_s = self._moved_s = 0.0

    def check(self, frame: Frame) -> None:
        """Refuse a frame that has no temperatures if the user has set a limit in Celsius."""
        settings = self._settings
        if frame.calibration is None and (settings.limit_c is not None or not shipped_path(settings.profile)):
            cause = f"the profile {settings.profile}" if settings.limit_c is None else "limit_c"
            raise SettingsError(
                f"{cause} sets a limit in Celsius, but {frame.origin or 'the source'} gives no temperatures: "
                "declare its scale, or leave the limit out"
            )

    def inspect(self, frame: Frame) -> tuple[list[Hotspot], list[Alert]]:
        last = self._frame
        if last is None or frame.still:
            self.check(frame)
        gap_s = frame.time_s - last.time_s if last and frame.time_s > last.time_s else USUAL_STEP_S
        apart = last is not None and (
            frame.still
            or gap_s > NEW_SCENE_S
            or frame.pixels.shape != last.pixels.shape
            or (frame.calibration is None) != (last.calibration is None)
        )
        last_gap_s = self._gap_s
        alerts = self.finish() if apart else []
        at_once = frame.still or min(gap_s, last_gap_s) >= TIME_LAPSE_S
        self._frame, self._gap_s = frame, gap_s
        self._clock_s += gap_s

        pixels = self._stuck.mend(frame.pixels, self._clock_s)
        grid, scene = self._detector.survey(pixels)
        spots = self._detector.detect(pixels, grid, scene, frame.calibration, bool(self._tracker.tracks))
        kelvin = counts_per_kelvin(frame.calibration, scene.equipment)
        confirm_s: float | None = 0.0 if at_once else self._settings.confirm_s
        self._doubted = []
        if not self._shutter.is_settled(scene, self._clock_s, kelvin) and not at_once:
            # Only what is over the limit by more than the jump explains may go on.
            limit = math.inf if frame.calibration is None else self._detector.limit(frame.calibration)
            excused = self._shutter.excuses_up_to(scene, limit)
            self._doubted = [spot for spot in spots if spot.suspect and spot.peak <= excused]
            spots, confirm_s = [spot for spot in spots if spot.over_limit and spot.peak > excused], None
            if not spots and (excused == math.inf or not self._stuck.held):
                return [_hotspot(spot) for spot in self._doubted], alerts
        if not at_once:
            spots = self._stuck.screen(spots, pixels, scene, self._clock_s)

        self._predict(scene, grid.cell_px, max(pixels.shape))
        hotspots = self._follow(spots, min(gap_s, LONGEST_STEP_S), confirm_s, alerts)
        return hotspots + [_hotspot(spot) for spot in self._stuck.held + self._doubted], alerts

    def finish(self) -> list[Alert]:
        """Close every open finding, and forget the scene. Finding numbers go on."""
        alerts: list[Alert] = []
        # Nothing will show now that these were a calibration, or that these pixels are stuck.
        if doubted := [spot for spot in self._doubted if spot.over_limit]:
            self._follow(doubted, 0.0, None, alerts)
        stories = [track.story for track in self._tracker.tracks if track.story.finding]
        for spot in self._stuck.held:
            stories.append(Story())
            alerts.append(self._raise(stories[-1], spot))
        alerts += [self._alert("closed", story) for story in stories]
        self._forget()
        return alerts

    def _predict(self, scene: Scene, cell_px: int, size_px: int) -> None:
        """Move the tracks on. A frozen picture is as old as its first copy, however often it comes."""
        before, self._scene = self._scene, scene
        if before is not None and before.equipment == scene.equipment and (before.heat == scene.heat).all():
            return
        if before is not None and self._tracker.tracks:
            shift = find_shift(before, scene, cell_px)
            self._tracker.predict(shift, self._clock_s - self._moved_s, size_px)
        self._moved_s = self._clock_s

    def _follow(
        self, spots: list[Spot], step_s: float, confirm_s: float | None, alerts: list[Alert]
    ) -> list[Hotspot]:
        """`confirm_s` is None for readings that may be off: they show only what is over the limit."""
        assert self._frame is not None
        seen, lost = self._tracker.follow(spots, step_s, max(self._frame.pixels.shape))
        alerts += [self._alert("closed", track.story) for track in lost if track.story.finding]
        calibrated = self._frame.calibration is not None
        hotspots = []
        for track in seen:
            best_view = self._tell(track, step_s, confirm_s, alerts)
            spot, finding = track.spot, track.story.finding
            if spot.suspect or (finding and (spot.grade or not calibrated)):
                hotspots.append(_hotspot(spot, finding, best_view))
        return hotspots

    def _tell(self, track: Track, step_s: float, confirm_s: float | None, alerts: list[Alert]) -> bool:
        """Add the alert that a sighting calls for, if any. True if it is the best view so far."""
        story, spot = track.story, track.spot
        if story.best is None:
            if not story.is_confirmed_by(spot, step_s, confirm_s or 0.0):
                return False
            alerts.append(self._raise(story, spot))
            return True
        if (confirm_s is None and story.best.over_limit) or not story.is_bettered_by(
            spot, step_s, confirm_s or 0.0
        ):
            return False
        story.keep(spot)
        if is_news(spot.grade, story.told):
            alerts.append(self._alert("updated", story))
        return True

    def _raise(self, story: Story, spot: Spot) -> Alert:
        self._findings += 1
        story.finding = self._findings
        story.keep(spot)
        return self._alert("raised", story)

    def _alert(self, event: Event, story: Story) -> Alert:
        frame, best = self._frame, story.best
        assert frame is not None and best is not None and story.finding is not None
        height, width = frame.pixels.shape
        story.told = best.grade
        return Alert(
            event=event,
            finding=story.finding,
            x=best.x,
            y=best.y,
            width=width,
            height=height,
            score=best.score,
            grade=best.grade,
            time_ns=frame.time_ns,
            origin=frame.origin,
        )


def _hotspot(spot: Spot, finding: int | None = None, best_view: bool = False) -> Hotspot:
    return Hotspot(
        x=spot.x,
        y=spot.y,
        box=spot.box,
        score=spot.score,
        grade=spot.grade,
        finding=finding,
        best_view=best_view,
    )
