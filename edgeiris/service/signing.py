"""Ed25519 over a decision's exact bytes, and everything that a client must check."""

import time

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from edgeiris.service.protocol import VERSION, Decision, Identify, ServiceError, Verify, Wearer, op_of

_MOST_SKEW_MS = 120_000


def sign(key: Ed25519PrivateKey, decision: Decision) -> tuple[bytes, bytes]:
    data = msgspec.json.encode(decision)
    return data, key.sign(data)


def check(public_key: str, parts: list[bytes], request: Verify | Identify | Wearer, max_far: float) -> Decision:
    """The decision, if this key signed it in answer to this very request."""
    try:
        data, signature = parts
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(signature, data)
        decision = msgspec.json.decode(data, type=Decision)
    except (ValueError, InvalidSignature, msgspec.DecodeError):
        raise ServiceError("bad_signature", "the decision is not signed by the daemon's key") from None
    liveness, pushed = (False, None) if isinstance(request, Wearer) else (request.liveness, request.frames)
    holds = {
        "version": decision.version == VERSION,
        "op": decision.op == op_of(request),
        "nonce": decision.nonce == request.nonce,
        "context": decision.context == request.context,
        "user": not isinstance(request, Verify) or decision.user == request.user,
        "liveness_asked": decision.liveness_asked == liveness,
        "source": (decision.source == "push") >= (pushed is not None),
    }
    if decision.outcome == "accept":
        holds |= {
            "enrolment_id": bool(decision.user and decision.enrolment_id),
            "far": 0 < decision.far <= max_far,
            "liveness_passed": decision.liveness_passed or not liveness,
            "time_ms": abs(decision.time_ms - time.time() * 1000) <= _MOST_SKEW_MS,
        }
    if wrong := [field for field, right in holds.items() if not right]:
        raise ServiceError("bad_decision", f"the decision does not answer this request: {', '.join(wrong)}")
    return decision
