name: Set up Clift
description: Makes Clift, an OpenCL driver for the CPU, the platform of the job's later steps

inputs:
  archive:
    description: The path or URL of Clift's archive. The default is that of the release whose tag names this action.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action"'
      env:
        CLIFT_ACTION_ARCHIVE: ${{ inputs.archive }}
        CLIFT_ACTION_REPOSITORY: ${{ github.action_repository }}
        CLIFT_ACTION_REF: ${{ github.action_ref }}
