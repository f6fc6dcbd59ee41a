"""The web app: pages and an API over the functions of `bedside.commands`. See docs/web.md."""
