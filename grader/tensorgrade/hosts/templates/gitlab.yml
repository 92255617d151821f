# Checks the public cases on every push. The score is feedback, and not a grade.
check:
  image: python:3.12-slim
  interruptible: true
  timeout: 20 minutes
  variables:
    PIP_CACHE_DIR: $CI_PROJECT_DIR/.cache/pip
  cache:
    key: pip
    paths: [.cache/pip]
    when: always
  script:
    - pip install torch --index-url @cpu_index@
    - pip install ./tensorgrade-*.whl @packages@
    - tensorgrade check --junit report.xml --html report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: report.xml
