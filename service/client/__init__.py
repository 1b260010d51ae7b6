"""A typed client for the qreuse service. What this module exports is public."""

from service.client.api import Client as Client
from service.client.errors import ApiError as ApiError
from service.client.errors import AuthError as AuthError
from service.client.errors import ClientError as ClientError
from service.client.errors import ConflictError as ConflictError
from service.client.errors import InvalidRequestError as InvalidRequestError
from service.client.errors import NotFoundError as NotFoundError
from service.client.errors import QuotaError as QuotaError
from service.client.errors import UnavailableError as UnavailableError
from service.models import Experiment as Experiment
