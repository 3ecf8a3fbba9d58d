# yaml-language-server: $schema=lakegate.schema.json
# This needs Fabric's job history, so only `check --fabric` and scheduled runs check it.
freshness_gating:
  enabled: false
  mode: soft
  tolerance_minutes: 30
  default_max_age_hours: 48
  exempt_tables: [Files/landing/orders]
