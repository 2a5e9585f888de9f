import groovy.json.JsonException
import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import groovy.transform.Memoized
import java.nio.file.Path
import nextflow.Global
import nextflow.exception.AbortOperationException

/** Turns the task lists that the stages write into jobs: [task, JSON for bin/run_stage.py, files to stage]. */
class Study {
    private static final String VERSIONS = 'versions.json'
    private static final String FINGERPRINTS = 'fingerprints.json'
    private static final String INGEST_TASKS = 'tasks.ingest.json'
    private static final Map<Integer, String> ADVICE = [
        3: 'A task that has finished is not run again to mend its files. Run again without -resume.',
        127: 'A program is missing. Install genesift on this machine, or add docker or podman to -profile.',
    ]

    private final Parameters parameters
    private final Inputs inputs
    private final Head head
    private final workflow

    Study(Parameters parameters, workflow) {
        parameters.check()
        this.parameters = parameters
        this.workflow = workflow
        inputs = new Inputs(parameters, workflow)
        head = new Head(Inputs.locate(parameters.value('outdir').toString()), workflow)
        workflow.onComplete { finish() }
    }

    /** A stage that no list names has no jobs. */
    List jobs(String stage, List<Path> made) {
        def work = byName(made)
        def tasks = work.findAll { it.key ==~ /tasks\..*\.json/ }.values().collectMany { read(it)[stage] ?: [] }
        def known = [fingerprints: read(work[FINGERPRINTS])]
        switch (stage) {
            case 'prepare':
                return [headJob([name: stage, makes: [FINGERPRINTS], memory_mb: 512], work, [:])]
            case 'survey':
                return [jobOnAllInputs([name: stage, makes: [VERSIONS, INGEST_TASKS], memory_mb: 1024], work, [:])]
            case 'ingest':
                noteVersions(read(work[VERSIONS]))
                // On a few cores, a task for each chromosome would spend much of its time starting up.
                def sharing = isLocal() ? [extract_tasks: 2 * Runtime.runtime.availableProcessors()] : [:]
                return tasks.collect { jobOnAllInputs(it, work, known + sharing) }
            case 'publish':
                def results = work.keySet().findAll { it ==~ /([^\/]+\/)?results\/.*|outcome\..*/ }
                // Even if every task of several traits was lost, the run must end by saying so.
                def several = read(work[INGEST_TASKS]).ingest?.any { it.traits }
                return results || several ? [headJob([name: stage, needs: results.toList(), makes: [], memory_mb: 512], work, known)] : []
            default:
                return tasks.collect { job(it, work, stage == 'plan' ? sharding() : [:]) }
        }
    }

    private List headJob(Map task, Map<String, Path> work, Map options) {
        def places = [outdir: head.outdir.toUriString(), originals: inputs.files.values().collect { Inputs.real(it).toUriString() }]
        jobOnAllInputs(task + [needs: (task.needs ?: []) + head.files.keySet()], work + head.files, options + places)
    }

    private List jobOnAllInputs(Map task, Map<String, Path> work, Map options) {
        job(task + [inputs: inputs.files.keySet()], work, inputs.settings + options)
    }

    private List job(Map task, Map<String, Path> work, Map settings) {
        // A file that a failed task never made is left out, and the stage refuses to go on.
        def files = work.subMap(task.needs ?: []) + inputs.toStage(task.inputs)
        // Nextflow reuses a task only if its job is the same, and so only for the same code and data.
        def basis = [read(work[VERSIONS]), read(work[FINGERPRINTS]), inputs.secret]
        def variables = System.getenv().findAll { it.key.startsWith('GENESIFT_S3_') }
        def json = JsonOutput.toJson(
            arguments: task.arguments ?: [], several: task.traits ? task : null, settings: settings,
            names: files.keySet(), variables: variables, basis: basis,
        )
        [task.subMap('name', 'makes', 'memory_mb') + [traits: task.traits?.size() ?: 0], json, files.values().toList()]
    }

    private void noteVersions(Map versions) {
        def note = head.outdir.resolve("pipeline_info/versions_${parameters.value('info_suffix')}.json")
        Inputs.isLocal(note) && note.parent.mkdirs()
        note.text = JsonOutput.prettyPrint(JsonOutput.toJson(versions + [nextflow: workflow.nextflow.version.toString()])) + '\n'
    }

    private void finish() {
        if (workflow.success && Global.session.config.cleanup) {
            inputs.copies.deleteDir()
        }
        ADVICE[workflow.exitStatus]?.with { println it }
        // On a full disk, a task cannot even write its message.
        if (!workflow.success && Inputs.isLocal(workflow.workDir) && workflow.workDir.toFile().usableSpace < 2 ** 20) {
            println "No space left on device for $workflow.workDir. Free some space, then run again with -resume."
        }
        // A message about bad input may name samples, and Nextflow's report lies among the results.
        if (workflow.errorReport) {
            workflow.errorReport = 'See the console or .nextflow.log.'
        }
    }

    /** On one machine shards also shrink to occupy every core. Elsewhere start-up costs too much. */
    private Map sharding() {
        def cores = [parameters.value('threads'), Runtime.runtime.availableProcessors()].findAll()*.toString()*.toInteger().min()
        [shard_size: parameters.value('shard_size'), shard_seconds: parameters.value('shard_seconds'), workers: isLocal() ? cores : 1]
    }

    private static boolean isLocal() {
        (Global.session.config.process?.executor ?: 'local') == 'local'
    }

    /** By their paths within the tasks' folders. */
    private static Map<String, Path> byName(List<Path> made) {
        new TreeMap(made.collectEntries { [it.toString().replaceFirst('.*/\\p{XDigit}{2}/\\p{XDigit}{30}/', ''), it] })
    }

    @Memoized
    private static Map read(Path json) {
        try {
            json ? new JsonSlurper().parseText(json.getText('UTF-8')) : [:]
        }
        catch (JsonException | IllegalArgumentException | ClassCastException ignored) {
            throw new AbortOperationException("The work file ${json.toUriString()} is truncated or altered. Run again without -resume.")
        }
    }
}
