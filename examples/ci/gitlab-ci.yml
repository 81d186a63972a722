# Goes in .gitlab-ci.yml. The variable CLIFT_WHEEL is the URL of Clift's wheel.
kernels:
  image: python:3.12-slim-bookworm
  variables:
    CLIFT_CACHE_DIR: $CI_PROJECT_DIR/.cache/clift
  cache:
    paths: [.cache/clift]
  script:
    - examples/ci/pytest.sh "$CLIFT_WHEEL"
  artifacts:
    when: always
    paths: [reports]
    reports:
      junit: reports/junit.xml
