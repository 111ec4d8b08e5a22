"""Pairs of texts that look alike and do not say the same."""

LOOKALIKES = [
    ("Use global state in request handlers", "Avoid using global state in request handlers"),
    ("We always retry the nightly export job", "We don't always retry the nightly export job"),
    ("Wir deployen am Freitag nach dem Mittagessen", "Wir deployen nicht am Freitag nach dem Mittagessen"),
    ("Мы выпускаем релиз в пятницу", "Мы не выпускаем релиз в пятницу"),
    ("我们在周五下午部署新版本", "我们不在周五下午部署新版本"),
    ("Önbelleği kullan", "Önbelleği kullanma"),
    ("Enable caching", "Disable caching"),
    ("Run migrations before the deploy", "Run migrations after the deploy"),
    ("Copy data from staging to production", "Copy data from production to staging"),
    ("The API listens on port 8443", "The API listens on port 9443"),
    ("Keep two hundred backups on the disk", "Keep two hundred thousand backups on the disk"),
    ("Ask Ann to review the release", "Ask Mary Ann to review the release"),
    ("Set the offset to 5", "Set the offset to -5"),
    ("Alert when the load is > 4", "Alert when the load is < 4"),
    ("The limit is 10 MB", "The limit is 10 Mb"),
    ("Go with plan A", "Go with plan"),
    ("We ship on Friday", "We ship on Friday?"),
    ("Always call save", "Always call save!"),
    ("Then run git add", "Then run git add ."),
]
