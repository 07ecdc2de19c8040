#include "node/etcd/members.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "proto/base/must.h"
#include "proto/base/utf8.h"
#include "proto/formats/text.h"

static enum status add_url(struct members *members, const char *written, bool wants_tls,
                           struct error *error)
{
    const char *scheme = strstr(written, "://") != NULL ? "" : wants_tls ? "https://" : "http://";
    struct bytes rest = bytes_from_text(written);
    text_take_last(&rest, "/");
    char *url;
    MUST(asprintf(&url, "%s%.*s", scheme, BYTES_PRINT(rest)) >= 0);
    MUST(ARRAY_PUSH(&members->urls, url));

    CURLU *parsed = must_have(curl_url());
    bool is_url = curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_url_cleanup(parsed);
    bool has_tls = strncasecmp(url, "https://", strlen("https://")) == 0;
    if (!is_url || !(has_tls || strncasecmp(url, "http://", strlen("http://")) == 0)) {
        return FAIL(error, STATUS_INVALID,
                    "--etcd: '%s' is not a URL such as http://127.0.0.1:2379", written);
    }
    if (wants_tls && !has_tls) {
        return FAIL(error, STATUS_INVALID,
                    "--etcd: '%s' would not use the certificates given; begin it with https://",
                    written);
    }
    return STATUS_OK;
}

static enum status check_file(const char *flag, const char *path, struct error *error)
{
    return path[0] == '\0' || access(path, R_OK) == 0
               ? STATUS_OK
               : FAIL(error, STATUS_INVALID, "%s: cannot read '%s': %s", flag, path,
                      strerror(errno));
}

static enum status read_password(const char *path, struct members *members, struct error *error)
{
    char text[KIB];
    FILE *file = fopen(path, "re");
    struct bytes rest = bytes_of(text, file == NULL ? 0 : fread(text, 1, sizeof text, file));
    if (file != NULL) {
        fclose(file);
    }
    text_take(&rest, TEXT_BOM);
    struct bytes line = text_take_line(&rest);
    if (line.size == 0 || text_has(line, '\0') || !utf8_is_valid(line)) {
        return FAIL(error, STATUS_INVALID,
                    "--etcd-password-file: the first line of '%s' must be the password, in UTF-8",
                    path);
    }
    members->password = must_have(strndup((const char *)line.data, line.size));
    return STATUS_OK;
}

enum status members_read(const struct etcd_settings *settings, struct members *members,
                         struct error *error)
{
    if ((settings->user[0] == '\0') != (settings->password_file[0] == '\0')) {
        return FAIL(error, STATUS_INVALID, "--etcd-user and --etcd-password-file go together");
    }
    if ((settings->cert[0] == '\0') != (settings->key[0] == '\0')) {
        return FAIL(error, STATUS_INVALID, "--etcd-cert and --etcd-key go together");
    }
    if (!utf8_is_valid(bytes_from_text(settings->user))) {
        return FAIL(error, STATUS_INVALID, "--etcd-user: the name is not UTF-8");
    }
    if (check_file("--etcd-ca", settings->ca, error) != STATUS_OK ||
        check_file("--etcd-cert", settings->cert, error) != STATUS_OK ||
        check_file("--etcd-key", settings->key, error) != STATUS_OK ||
        check_file("--etcd-password-file", settings->password_file, error) != STATUS_OK ||
        (settings->user[0] != '\0' &&
         read_password(settings->password_file, members, error) != STATUS_OK)) {
        return STATUS_INVALID;
    }
    bool wants_tls = settings->ca[0] != '\0' || settings->cert[0] != '\0';
    char urls[sizeof settings->urls];
    memcpy(urls, settings->urls, sizeof urls);
    for (char *rest = urls, *url; (url = strtok_r(rest, ", ", &rest)) != NULL;) {
        if (add_url(members, url, wants_tls, error) != STATUS_OK) {
            return STATUS_INVALID;
        }
    }
    return members->urls.count > 0 ? STATUS_OK
                                   : FAIL(error, STATUS_INVALID, "--etcd: give at least one URL");
}

void members_release(struct members *members)
{
    for (size_t i = 0; i < members->urls.count; i++) {
        free(members->urls.items[i]);
    }
    ARRAY_RELEASE(&members->urls);
    free(members->password);
}
