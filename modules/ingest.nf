// Checks every input, joins samples and genes, and lists the extract and plan tasks.
process INGEST {
    tag { job.traits ? job.name : task.index }
    label 'process_low'
    container Images.reference(params.registry, 'ingest', workflow.projectDir)
    stageInMode 'symlink'

    input:
    tuple val(job), stdin, path(files, stageAs: 'staged/file?')

    output:
    path '**', type: 'file', maxDepth: 1

    script:
    "run_stage.py ingest ${task.cpus}"

    stub:
    'run_stage.py ingest --stub'
}
