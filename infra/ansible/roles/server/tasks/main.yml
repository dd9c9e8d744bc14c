---
- name: Install PostgreSQL and Redis
  ansible.builtin.apt:
    name: [postgresql, redis-server]
    install_recommends: false

- name: Find PostgreSQL's settings
  ansible.builtin.find:
    paths: /etc/postgresql
    patterns: pg_hba.conf
    recurse: true
  register: server_clusters

- name: Say where PostgreSQL listens
  ansible.builtin.copy:
    content: |
      listen_addresses = '{{ ['127.0.0.1', server_listen] | unique | join(',') }}'
      port = {{ leaklab_database_port }}
    dest: "{{ server_clusters.files[0].path | dirname }}/conf.d/leaklab.conf"
    mode: "0644"
  notify: [Restart PostgreSQL]

- name: Let the workers in
  ansible.builtin.blockinfile:
    path: "{{ server_clusters.files[0].path }}"
    block: |
      {% for network in [server_listen ~ '/32'] + server_worker_networks %}
      host leaklab leaklab {{ network }} scram-sha-256
      {% endfor %}
  notify: [Restart PostgreSQL]

- name: Configure Redis
  ansible.builtin.blockinfile:
    path: /etc/redis/redis.conf
    block: |
      bind {{ ['127.0.0.1', server_listen] | unique | join(' ') }}
      port {{ leaklab_redis_port }}
      save ""
      requirepass {{ leaklab_redis_password }}
  no_log: true
  notify: [Restart Redis]

- name: Apply those settings
  ansible.builtin.meta: flush_handlers

- name: Run PostgreSQL and Redis
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: started
    enabled: true
  loop: [postgresql, redis-server]

- name: Try the database's password
  ansible.builtin.command:
    cmd: sh -c 'read -r PGPASSWORD; export PGPASSWORD; psql -wc "" -h 127.0.0.1 -p $0 leaklab leaklab' {{ leaklab_database_port }}
    stdin: "{{ leaklab_database_password }}"
  register: server_login
  changed_when: false
  failed_when: false
  no_log: true

- name: Make the database and its owner
  ansible.builtin.command:
    cmd: runuser -u postgres -- psql -v ON_ERROR_STOP=1 -p {{ leaklab_database_port }}
    chdir: /
    stdin: |
      SELECT 'CREATE ROLE leaklab' WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'leaklab') \gexec
      ALTER ROLE leaklab LOGIN PASSWORD '{{ leaklab_database_password }}';
      SELECT 'CREATE DATABASE leaklab OWNER leaklab ENCODING UTF8 LOCALE "C" TEMPLATE template0'
        WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'leaklab') \gexec
  when: server_login.rc != 0
  changed_when: true
  no_log: true

- name: Install the service
  ansible.builtin.template:
    src: leaklab-server.service.j2
    dest: /etc/systemd/system/leaklab-server.service
    mode: "0644"
  notify: [Restart leaklab]

- name: Run it
  ansible.builtin.systemd_service:
    name: leaklab-server
    state: started
    enabled: true
    daemon_reload: true

- name: Write the first admin token to /etc/leaklab/token
  ansible.builtin.shell:
    cmd: >-
      umask 077 && set -a && . ./leaklab.env && leaklab db migrate &&
      leaklab token create admin --role admin --direct > token.new && mv token.new token
    chdir: /etc/leaklab
    creates: /etc/leaklab/token

- name: Wait until it takes work
  ansible.builtin.uri:
    url: http://{{ server_listen }}:{{ server_port }}/healthz
    use_proxy: false
  register: server_health
  until: server_health.status == 200
  retries: 30
  delay: 2
