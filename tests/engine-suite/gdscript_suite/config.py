def can_build(env: object, platform: str) -> bool:
    return True


def configure(env: object) -> None:
    pass


def is_enabled() -> bool:
    return False
