"""Access tokens. They are random and long, so a plain hash is enough to store them."""

import hashlib
import secrets

from sqlalchemy.orm import Session

from leaklab_backend.store.tables import Token


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def create_token(session: Session, name: str, role: str) -> str:
    token = "llt_" + secrets.token_urlsafe(32)
    session.add(Token(sha256=_hashed(token), name=name, role=role))
    return token


def is_valid(session: Session, token: str) -> bool:
    return session.get(Token, _hashed(token)) is not None
