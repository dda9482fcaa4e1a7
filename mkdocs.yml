site_name: dacbench-candid
strict: true
theme: readthedocs
hooks: [docs/generate.py]
exclude_docs: |
  generate.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_signature_annotations: true
            separate_signature: true
            merge_init_into_class: true
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
nav:
  - Overview: index.md
  - install.md
  - tutorial.md
  - How to:
      - tuning.md
      - configure.md
      - designing.md
      - programs.md
      - evaluate.md
      - explain.md
      - studies.md
      - reports.md
      - minimise.md
      - extending.md
  - Benchmarks:
      - piecewise-linear.md
      - qp.md
      - onemax.md
      - moead.md
      - optimisers.md
      - instances.md
      - dacbench.md
  - Results:
      - suite.md
      - reproduction.md
      - tuned.md
      - configurators.md
      - performance.md
      - benchmarks/README.md
  - Reference:
      - methods.md
      - fpi.md
      - learners.md
      - searches.md
      - settings.md
      - commands.md
      - api.md
      - stability.md
      - development.md
      - CHANGELOG.md
