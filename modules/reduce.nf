// Sums the shards and writes the result tables.
process REDUCE {
    tag { job.traits ? job.name : task.index }
    label 'process_single'
    container Images.reference(params.registry, 'reduce', workflow.projectDir)

    input:
    tuple val(job), stdin, path(files, stageAs: 'staged/file?')

    output:
    path job.makes, glob: false

    script:
    'run_stage.py reduce'

    stub:
    'run_stage.py reduce --stub'
}
