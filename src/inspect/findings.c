#include "inspect/findings.h"

#include "base/json.h"
#include "inspect/hints.h"
#include "inspect/terminal.h"
#include "model/vm.h"

enum { MOST_GROUPS = 20, MOST_EXAMPLES = 3 };

#define AS_INFO(name, key, heading) {key, heading},
static const struct {
    char key[16], heading[64];
} causes[] = {CAUSES(AS_INFO)};
#undef AS_INFO

static bool is_problem(Cause cause)
{
    return cause < CAUSE_OPTIONAL;
}

void findings_add(Findings *findings, Finding finding)
{
    MUTEX_GUARD(&findings->lock);
    finding.subject = arena_strdup(&findings->arena, finding.subject);
    if (finding.missing)
        finding.missing = arena_strdup(&findings->arena, finding.missing);
    VECTOR_PUSH(&findings->all, finding);
}

/* ---- Grouping ---- */

typedef struct {
    const Finding *first, *end;
} Group;

typedef VECTOR(Group) Groups;
typedef VECTOR(const char *) Names;

static int compare_optional(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_subjects(const Finding *a, const Finding *b)
{
    return a->cause != b->cause ? (int)a->cause - (int)b->cause : strcmp(a->subject, b->subject);
}

/* Within a class, a finding that names a method comes first. */
static int compare_findings(const void *first, const void *second)
{
    const Finding *a = first, *b = second;
    const Method *a_from = a->reference.from, *b_from = b->reference.from;
    int order = compare_subjects(a, b);
    order = order ? order : compare_optional(a->class_name, b->class_name);
    order = order ? order : compare_optional(a->source, b->source);
    order = order ? order : !a_from - !b_from;
    return order ? order : ORDER_OF(a_from, b_from);
}

static Groups group_findings(Findings *findings)
{
    Groups groups = {0};
    VECTOR_SORT(&findings->all, compare_findings);
    VECTOR_FOR_EACH(finding, &findings->all) {
        if (groups.count == 0 || compare_subjects(VECTOR_LAST(&groups).first, finding) != 0)
            VECTOR_PUSH_IN(&findings->arena, &groups, (Group){finding, finding});
        VECTOR_LAST(&groups).end++;
    }
    return groups;
}

/* Whether this is the group's first finding about its class. */
static bool starts_class(Group group, const Finding *finding)
{
    return finding->class_name && (finding == group.first ||
                                   compare_optional(finding[-1].class_name, finding->class_name));
}

static uint32_t count_classes(Group group)
{
    uint32_t count = 0;
    for (const Finding *finding = group.first; finding < group.end; finding++)
        count += starts_class(group, finding);
    return count;
}

static const char *source_of(const Finding *finding)
{
    return finding->source;
}

static const char *missing_of(const Finding *finding)
{
    return finding->missing;
}

static Names distinct(Arena *arena, Group group, const char *(*name_of)(const Finding *))
{
    Names all = {0}, names = {0};
    for (const Finding *finding = group.first; finding < group.end; finding++)
        if (name_of(finding))
            VECTOR_PUSH_IN(arena, &all, name_of(finding));
    VECTOR_SORT(&all, compare_strings);
    VECTOR_FOR_EACH(name, &all)
        if (names.count == 0 || strcmp(VECTOR_LAST(&names), *name) != 0)
            VECTOR_PUSH_IN(arena, &names, *name);
    return names;
}

static Hints hints_of(Group group, const ClassPath *path)
{
    Hints hints = {0};
    const Finding *finding = group.first;
    const BadReference *reference = &finding->reference;
    if (reference->named && finding->named_source) {
        AUTO_FREE char *name = class_external_name(reference->named);
        hints_add(&hints, "%s is from %s.", name, finding->named_source);
    }
    bool is_member =
        finding->cause == CAUSE_MISSING_METHOD || finding->cause == CAUSE_MISSING_FIELD;
    if (is_member && reference->member.name)
        hints_for_missing_member(&hints, path, reference->named, reference->member);
    return hints;
}

/* ---- For people ---- */

static void append_names(Text *out, Names names, uint32_t most)
{
    for (uint32_t i = 0; i < MIN(names.count, most); i++)
        text_printf(out, "%s%s", i ? ", " : "", names.items[i]);
    if (names.count > most)
        text_printf(out, " and %u more", names.count - most);
}

static void print_dependency(Group group, uint32_t most)
{
    SCRATCH_ARENA(scratch);
    SCOPED_TEXT(wanted);
    SCOPED_TEXT(sources);
    Names missing = distinct(&scratch, group, missing_of);
    append_names(&wanted, missing, most == MOST_EXAMPLES ? 2 : most);
    append_names(&sources, distinct(&scratch, group, source_of), most);
    uint32_t users = count_classes(group);
    terminal_line(stdout, "  %s: %s", group.first->subject, text_string(&wanted));
    terminal_line(stdout, "    used by %u class%s in %s", users, plural(users, "es"),
                  text_string(&sources));
}

static void print_classes(Group group, uint32_t most)
{
    uint32_t count = 0;
    const Finding *finding = group.first;
    for (; finding < group.end && count < most; finding++) {
        if (!starts_class(group, finding))
            continue;
        AUTO_FREE char *name = class_name_external(finding->class_name);
        const Method *from = finding->reference.from;
        terminal_line(stdout, "    %s %s%s%s (%s)", from ? "used by" : "in", name, from ? "." : "",
                      from ? from->name : "", finding->source);
        count++;
    }
    uint32_t more = count_classes(group) - count;
    if (more == 0)
        return;
    SCRATCH_ARENA(scratch);
    SCOPED_TEXT(sources);
    append_names(&sources, distinct(&scratch, (Group){finding, group.end}, source_of), most);
    terminal_line(stdout, "    and %u more class%s (%s)", more, plural(more, "es"),
                  text_string(&sources));
}

static void print_group(Group group, const ClassPath *path, bool in_full)
{
    uint32_t most = in_full ? UINT32_MAX : MOST_EXAMPLES;
    if (group.first->missing) {
        print_dependency(group, most);
        return;
    }
    terminal_line(stdout, "  %s", group.first->subject);
    print_classes(group, most);
    Hints hints = hints_of(group, path);
    VECTOR_FOR_EACH(line, &hints.lines)
        terminal_line(stdout, "    %s", *line);
    arena_release(&hints.arena);
}

static void print_cause(const Group *groups, uint32_t count, const ClassPath *path, bool in_full)
{
    Cause cause = groups->first->cause;
    printf("%s%s (%u)\n", is_problem(cause) ? "" : "Note: ", causes[cause].heading, count);
    uint32_t shown = in_full ? count : MIN(count, MOST_GROUPS);
    for (uint32_t i = 0; i < shown; i++)
        print_group(groups[i], path, in_full);
    if (shown < count)
        printf("  and %u more, which --all lists\n", count - shown);
    if (cause == CAUSE_ABSENT)
        puts("  If the program can do without one of these, pass --optional PACKAGE.");
    putchar('\n');
}

static void print_text(const Findings *findings, Groups groups, uint32_t problems,
                       const ClassPath *path, bool in_full)
{
    for (uint32_t start = 0, end = 0; start < groups.count; start = end) {
        while (end < groups.count &&
               groups.items[end].first->cause == groups.items[start].first->cause)
            end++;
        print_cause(&groups.items[start], end - start, path, in_full);
    }
    if (findings->dependent_count > 0)
        printf("%u more class%s cannot be linked, for depending on those above.\n",
               findings->dependent_count, plural(findings->dependent_count, "es"));
    printf("Checked %u class%s against JDK %u in %.2f s: ", findings->class_count,
           plural(findings->class_count, "es"), vm->release, (double)findings->elapsed_ns / 1e9);
    if (problems > 0)
        printf("%u problem%s.\n", problems, plural(problems, "s"));
    else
        puts("no problems.");
}

/* ---- For scripts ---- */

static void write_names(Json *json, const char *key, const char *const *names, uint32_t count)
{
    json_open(json, key, '[');
    for (uint32_t i = 0; i < count; i++)
        json_text(json, NULL, names[i]);
    json_close(json, ']');
}

static void write_group(Json *json, Group group, const ClassPath *path)
{
    json_open(json, NULL, '{');
    json_text(json, "cause", causes[group.first->cause].key);
    json_bool(json, "problem", is_problem(group.first->cause));
    json_text(json, "subject", group.first->subject);
    Hints hints = hints_of(group, path);
    Names missing = distinct(&hints.arena, group, missing_of);
    write_names(json, "missing", missing.items, missing.count);
    write_names(json, "hints", hints.lines.items, hints.lines.count);
    arena_release(&hints.arena);
    json_open(json, "classes", '[');
    for (const Finding *finding = group.first; finding < group.end; finding++) {
        if (!starts_class(group, finding))
            continue;
        AUTO_FREE char *name = class_name_external(finding->class_name);
        json_open(json, NULL, '{');
        json_text(json, "name", name);
        json_text(json, "method", finding->reference.from ? finding->reference.from->name : NULL);
        json_text(json, "source", finding->source);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_json(const Findings *findings, Groups groups, uint32_t problems,
                       const ClassPath *path)
{
    Json json = {.file = stdout};
    json_open(&json, NULL, '{');
    json_bool(&json, "sound", problems == 0);
    json_integer(&json, "release", vm->release);
    json_integer(&json, "classes", findings->class_count);
    json_integer(&json, "dependent_classes", findings->dependent_count);
    json_integer(&json, "milliseconds", findings->elapsed_ns / NS_PER_MS);
    json_open(&json, "class_path", '[');
    VECTOR_FOR_EACH(source, &path->sources)
        json_text(&json, NULL, (*source)->path);
    json_close(&json, ']');
    json_open(&json, "findings", '[');
    VECTOR_FOR_EACH(group, &groups)
        write_group(&json, *group, path);
    json_close(&json, ']');
    json_close(&json, '}');
    putchar('\n');
}

bool findings_report(Findings *findings, const ClassPath *path, bool as_json, bool in_full)
{
    Groups groups = group_findings(findings);
    uint32_t problems = 0;
    VECTOR_FOR_EACH(group, &groups)
        problems += is_problem(group->first->cause);
    if (as_json)
        write_json(findings, groups, problems, path);
    else
        print_text(findings, groups, problems, path, in_full);
    return problems == 0;
}
