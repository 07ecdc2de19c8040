#cloud-config
# Makes a Debian 12 VM into a Seula server on its first boot. Put your own address of the .deb, and
# its SHA-256, in the script.
#
# The keys are made on the VM, since user data is no place for secrets. Afterwards fetch
# /etc/seula/node.pub and /root/admin.key, and open port 7311. HTTP stays on loopback.

package_update: true
packages: [ca-certificates, curl]

write_files:
  - path: /root/seulad.conf
    content: |
      listen = 0.0.0.0:7311
      data = /var/lib/seula
      node-key = /etc/seula/node.key
      access = /etc/seula/access.txt
      log-format = json

  - path: /root/install-seula
    permissions: "0700"
    content: |
      #!/bin/sh
      set -eu
      url=https://example.com/seula_0.1.0_amd64.deb
      sha256=PUT-IT-HERE

      curl --fail --silent --show-error --location --retry 5 --output /var/tmp/seula.deb "$url"
      echo "$sha256  /var/tmp/seula.deb" | sha256sum --check
      DEBIAN_FRONTEND=noninteractive apt-get install -y /var/tmp/seula.deb

      seula keygen /etc/seula/node
      chown seula /etc/seula/node.key
      echo "$(seula keygen /root/admin)  publish,subscribe,admin  *" >/etc/seula/access.txt
      mv /root/seulad.conf /etc/seula/seulad.conf
      runuser -u seula -- seulad --check --config /etc/seula/seulad.conf
      systemctl restart seulad

runcmd:
  - [/root/install-seula]
