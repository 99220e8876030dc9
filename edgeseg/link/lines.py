"""Messages as lines of text, for programs and for people."""

import msgspec

from edgeseg.records.messages import AlertMessage, LinkState, MaskMessage, Message, Status
from edgeseg.records.words import describe_alert, printable, utc


def json_line(message: Message) -> str:
    """Bytes become base64."""
    return msgspec.json.encode({"topic": message.topic} | msgspec.structs.asdict(message)).decode()


class Narrator:
    """A line for each alert, status and change of state. Masks are summed up in the status line."""

    def __init__(self) -> None:
        self._masks = 0
        self._latest: MaskMessage | None = None

    def line(self, message: Message, flight: str) -> str | None:
        """`flight` is the one under way."""
        if isinstance(message, MaskMessage):
            self._masks, self._latest = self._masks + 1, message
            return None
        if isinstance(message, LinkState):
            text = ": ".join(filter(None, (message.state, message.detail)))
        elif isinstance(message, AlertMessage):
            text = (
                f"{utc(message.time_ns)} {message.aircraft} alert {message.number}, {describe_alert(message)}"
            )
            text += f" (earlier flight {message.flight})" if flight not in ("", message.flight) else ""
        elif isinstance(message, Status):
            text = f"{utc(message.time_ns)} {message.aircraft} status: {'; '.join(self._facts(message))}"
        else:
            return None
        # Names come from the network, and must not steer the terminal.
        return printable(text.strip())

    def _facts(self, status: Status) -> list[str]:
        facts = [f"source {status.source}" + (f" ({status.source_detail})" if status.source_detail else "")]
        facts.append(f"{status.fps:.1f} fps")
        if status.latency_p50_ms is not None and status.latency_p99_ms is not None:
            facts.append(f"latency {status.latency_p50_ms:.1f} ms, p99 {status.latency_p99_ms:.1f} ms")
        if self._latest:
            facts.append(f"{self._masks} masks of {self._latest.width}x{self._latest.height}")
        facts.append(f"findings {status.findings}")
        worries = (
            (status.drops, f"{status.drops} dropped"),
            (status.budget_misses, f"{status.budget_misses} over budget"),
            (status.effort != "full", f"effort {status.effort}"),
            (status.telemetry not in ("off", "ok"), f"telemetry {status.telemetry}"),
            (status.disk_detail, f"disk {status.disk} ({status.disk_detail})"),
            (status.recording_problem, f"not recording ({status.recording_problem})"),
        )
        return facts + [words for worrying, words in worries if worrying]
