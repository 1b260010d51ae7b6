"""A typed client for the qreuse service. What this module exports is public."""

from service.client.api import Client
from service.client.errors import (
    ApiError,
    AuthError,
    ClientError,
    ConflictError,
    InvalidRequestError,
    NotFoundError,
    QuotaError,
    UnavailableError,
)
from service.models import Experiment

__all__ = [
    "ApiError",
    "AuthError",
    "Client",
    "ClientError",
    "ConflictError",
    "Experiment",
    "InvalidRequestError",
    "NotFoundError",
    "QuotaError",
    "UnavailableError",
]
