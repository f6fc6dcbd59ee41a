site_name: bedside
site_description: Calibrated risks, honest validation and reviewer-ready reports for biomedical data
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start: index.md
  - Input files: input.md
  - Patients:
      - evaluate.md
      - markers.md
      - sites.md
      - reading-a-report.md
      - calibrate.md
      - define.md
      - recipe-published.md
      - size.md
      - profile.md
      - fit.md
      - formulas.md
      - points.md
      - predict.md
      - curve.md
      - hard-data.md
      - survival.md
      - survival-models.md
      - continuous.md
      - ordinal.md
      - missing-values.md
      - weights.md
      - manuscript.md
      - recipe-develop.md
      - recipe-marker.md
      - cluster.md
      - models.md
      - model-file.md
  - Variables:
      - discover.md
      - query.md
      - decisions.md
      - network-files.md
      - effect.md
  - Populations:
      - series.md
      - nowcast.md
      - growth.md
      - bulletin.md
      - forecast.md
      - alert-levels.md
      - detect.md
      - weekly.md
      - track.md
      - simulate.md
  - Running it:
      - your-computer.md
      - web.md
      - workspace.md
      - many-machines.md
      - api.md
      - from-r.md
  - Evidence:
      - benchmarks.md
      - thesis.md
  - architecture.md
