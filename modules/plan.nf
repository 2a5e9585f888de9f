// Fixes the grid and the shards, and lists the remaining tasks.
process PLAN {
    tag { job.traits ? job.name : task.index }
    label 'process_low'
    container Images.reference(params.registry, 'plan', workflow.projectDir)

    input:
    tuple val(job), stdin, path(files, stageAs: 'staged/file?')

    output:
    path job.makes, glob: false

    script:
    "run_stage.py plan ${task.cpus}"

    stub:
    'run_stage.py plan --stub'
}
