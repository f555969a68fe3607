site_name: stakes
site_description: From a classifier's scores and the cost of each outcome to the cheapest decision rule.

# `make docs` builds with --strict, which turns each of these warnings into an error.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

exclude_docs: |
  *.py
  __pycache__/

# The site fetches nothing from other hosts. Web fonts, `repo_url`, Mermaid and the offline plugin each would.
theme:
  name: material
  font: false
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - search.highlight

extra_css:
  - site.css

plugins:
  - search

# Only what GitHub renders too, so that the pages read the same in the repository.
markdown_extensions:
  - tables
  - toc:
      permalink: true
  - pymdownx.highlight
  - pymdownx.superfences

nav:
  - Start here:
      - index.md
      - start/install.md
      - start/tutorial.md
      - start/answer.md
  - How to:
      - how-to/costs.md
      - how-to/without-costs.md
      - how-to/bands.md
      - how-to/rows.md
      - how-to/constraints.md
      - how-to/strategies.md
      - how-to/second-score.md
      - how-to/what-if.md
      - how-to/studies.md
      - how-to/reports.md
      - how-to/app.md
      - how-to/deploy.md
      - how-to/monitor.md
      - how-to/ci.md
      - how-to/sql.md
      - how-to/python.md
      - how-to/sklearn.md
      - how-to/spark.md
  - How it works:
      - how-it-works/recommendation.md
      - how-it-works/formulas.md
      - how-it-works/constraints.md
      - how-it-works/second-score.md
      - how-it-works/uncertainty.md
      - how-it-works/checks.md
      - how-it-works/monitoring.md
      - how-it-works/performance.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/json.md
      - reference/costs.md
      - reference/conditions.md
      - reference/input-files.md
      - reference/count-tables.md
      - reference/output.md
      - reference/reports.md
      - reference/deciding.md
      - reference/study-file.md
      - reference/policy-file.md
      - reference/sql.md
      - reference/spark.md
      - reference/sklearn.md
      - reference/limits.md
  - Contributing:
      - contributing/architecture.md
      - contributing/testing.md
      - contributing/benchmarks.md
      - contributing/spark.md
