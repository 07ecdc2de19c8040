/* The settings as --help and --reference print them. */
#include "node/settings.h"

static const char *placeholder(const struct setting *setting)
{
    static const char *const words[] = {
        [SETTING_ADDRESS] = " HOST:PORT", [SETTING_ADDRESS_OR_OFF] = " HOST:PORT",
        [SETTING_PATH] = " PATH",         [SETTING_SWITCH] = "",
        [SETTING_STORAGE] = " KIND",      [SETTING_SIZE] = " SIZE",
        [SETTING_COUNT] = " N",           [SETTING_DURATION] = " TIME",
        [SETTING_TEXT] = " TEXT",         [SETTING_URLS] = " URL,...",
        [SETTING_ROLES] = " ROLE,...",    [SETTING_NAME] = " NAME",
        [SETTING_DRIVER] = " KIND",       [SETTING_LOG_FORMAT] = " KIND",
        [SETTING_LOG_LEVEL] = " KIND",
    };
    static const char *const tuning_words[] = {
        [PARAMETER_COUNT] = " N",       [PARAMETER_NUMBER] = " NUMBER",
        [PARAMETER_DURATION] = " TIME", [PARAMETER_CHOICE] = " KIND",
        [PARAMETER_TEXT] = " TEXT",
    };
    return setting->type == SETTING_TUNING
               ? tuning_words[parameter_find(tuning_parameters, setting->name)->type]
               : words[setting->type];
}

static void print_meaning(const struct setting *setting, FILE *out)
{
    fputs(setting->help, out);
    const struct parameter *row = parameter_find(tuning_parameters, setting->name);
    const char *separator = ": ";
    for (const char *rest = row == NULL ? NULL : row->choices; rest != NULL;) {
        fprintf(out, "%s%.*s", separator, (int)strcspn(rest, "|"), rest);
        rest = strchr(rest, '|') == NULL ? NULL : strchr(rest, '|') + 1;
        separator = rest != NULL && strchr(rest, '|') == NULL ? " or " : ", ";
    }
}

void settings_print_help(FILE *out)
{
    fputs("Usage: seulad [OPTION...]\n\n"
          "Runs a Seula server: broker, matcher and sequencer.\n\n",
          out);
    struct setting setting;
    for (size_t i = 0; setting_at(i, &setting); i++) {
        int width = fprintf(out, "  --%s%s", setting.name, placeholder(&setting));
        fprintf(out, "%*s", 29 - width, "");
        print_meaning(&setting, out);
        fprintf(out, setting.initial[0] == '\0' ? "%s\n" : " (%s)\n", setting.initial);
    }
    fputs(
        "  --check                    Check the settings and the files that they name, and exit\n"
        "  --reference                Print the settings as a Markdown table\n"
        "  --version                  Print the version\n"
        "  --help                     Print this\n\n"
        "Each setting is also a key in the config file, and a variable such as SEULA_MAX_STREAMS.\n"
        "A flag beats a variable, which beats the file.\n",
        out);
}

void settings_print_reference(FILE *out)
{
    fputs("| Flag | Variable | Default | Meaning |\n|---|---|---|---|\n", out);
    struct setting setting;
    for (size_t i = 0; setting_at(i, &setting); i++) {
        fprintf(out, "| `--%s%s` | `%s` | %s | ", setting.name, placeholder(&setting),
                setting_variable(&setting).text, setting.initial);
        print_meaning(&setting, out);
        fputs(" |\n", out);
    }
}
