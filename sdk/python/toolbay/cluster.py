"""Requests to the user's Kubernetes clusters. They take the need `cluster`."""

from collections.abc import Mapping
from typing import Any

from wit_world.imports import cluster

from .bindings import invoke
from .errors import ToolError
from .web import Response, encode


def granted() -> list[cluster.Grant]:
    """The clusters that this call may reach."""
    return cluster.granted()


def default_namespace(name: str) -> str:
    """The namespace of the cluster's context if that is granted, else the first that is."""
    return invoke(cluster.default_namespace, name)


def send(
    name: str,
    path: str,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: bytes | str = b"",
    *,
    json: Any = None,
) -> Response:
    """Sends a request, such as one for `/api/v1/namespaces/shop/pods?limit=50`."""
    response = invoke(cluster.send, name, cluster.Request(method, path, *encode(headers, body, json)))
    if response.is_cut:
        raise ToolError("The cluster's answer has more than 16 MiB. Ask for less, with limit or limitBytes.")
    return Response(response.status, {}, bytes(response.body))
