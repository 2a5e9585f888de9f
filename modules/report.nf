// Writes the page and run.json.
process REPORT {
    tag { job.traits ? job.name : task.index }
    label 'process_single'
    container Images.reference(params.registry, 'report', workflow.projectDir)

    input:
    tuple val(job), stdin, path(files, stageAs: 'staged/file?')

    output:
    path job.makes, glob: false

    script:
    'run_stage.py report'

    stub:
    'run_stage.py report --stub'
}
