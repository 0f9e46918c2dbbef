"""A program that puts questions to the `openml` client, with a line of JSON for each answer.

The client has no timeout, keeps its settings in globals and takes over logging, so it gets a
process of its own, which can be ended. It imports nothing of taskselect.
"""

import json
import sys
from typing import Any

import requests
from urllib3.exceptions import ProtocolError


def failure_kind(error: Exception) -> str | None:
    """Tell why a request got no reply.

    Args:
        error: What `requests` raised.

    Returns:
        `silent`, `dropped`, `insecure` or `unreachable`; None if the connection is not at fault.
    """
    if isinstance(error, requests.Timeout):
        return "silent"
    if isinstance(error, requests.exceptions.SSLError):
        return "insecure"
    if error.args and isinstance(error.args[0], ProtocolError):
        return "dropped"
    return "unreachable" if isinstance(error, requests.ConnectionError) else None


def _look_up(kind: str, name: str) -> dict[str, Any]:
    import openml

    if kind == "suite":
        return {"tasks": openml.study.get_suite(name).tasks or []}
    if kind == "task":
        task = openml.tasks.get_task(int(name))
        return {
            "dataset_id": task.dataset_id,
            "target": getattr(task, "target_name", None),
            "is_regression": isinstance(task, openml.tasks.OpenMLRegressionTask),
        }
    dataset = openml.datasets.get_dataset(int(name))
    ignored = [dataset.row_id_attribute, *(dataset.ignore_attribute or [])]
    creator = dataset.creator
    return {
        "name": dataset.name,
        "url": dataset.url,
        "md5": dataset.md5_checksum,
        "target": dataset.default_target_attribute,
        "ignored": [column for column in ignored if column],
        "creator": ", ".join(filter(None, creator)) if isinstance(creator, list) else creator,
        "licence": dataset.licence,
    }


def _serve(server: str) -> None:
    import openml

    replies: list[requests.Response] = []

    class Session(requests.Session):
        """Keeps the replies, since the client's errors lose their status and headers."""

        def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
            replies.append(super().send(request, **options))
            return replies[-1]

    requests.Session = Session  # type: ignore[misc]
    openml.config.server = server
    openml.config.set_retry_policy("human", n_retries=1)
    print("{}", flush=True)
    for line in sys.stdin:
        replies.clear()
        try:
            answer = {"found": _look_up(*json.loads(line))}
        except Exception as error:  # a bad reply surfaces as anything, KeyError included
            answer = _failure(error, replies)
        print(json.dumps(answer), flush=True)


def _failure(error: Exception, replies: list[requests.Response]) -> dict[str, Any]:
    if kind := failure_kind(error):
        return {"connection": kind}
    if replies and not (last := replies[-1]).ok:
        return {
            "refusal": [last.status_code, last.text[:4096], last.headers.get("Retry-After", "")]
        }
    return {"error": " ".join(f"{type(error).__name__}: {error}".split())[:120]}


if __name__ == "__main__":
    _serve(sys.argv[1])
