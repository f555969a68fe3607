from render.browsing import browser, opened, panel  # noqa: F401
