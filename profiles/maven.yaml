# Maven in the working folder. Name the repository with --connect tcp:HOST:443.
# ~/.m2/settings.xml may hold passwords and is not seen: give a mirror in a file of the project, with mvn -s.
version: 1
include: [packages]
vars:
  JAVA_HOME: ${env:JAVA_HOME:-/usr/lib/jvm}
  MAVEN_HOME: ${env:MAVEN_HOME:-/usr/share/maven}
files:
  read:
    - /etc/maven
    - /etc/java-*/*.cfg
    - /etc/java-*/*.properties
    - /proc/net/if_inet6
    - /proc/net/ipv6_route
  exec: ["${JAVA_HOME}", "${MAVEN_HOME}", /usr/lib/jvm, "~/.sdkman/candidates", "~/.jdks"]
  # Maven's folder is in the cache. MAVEN_OPTS is split at spaces, so it cannot name the cache itself.
  redirect: {/run/lzbox-maven: "${CACHE}"}
  # The JVM asks for large pages in its core dumps, and does without.
  quiet: [/proc/self/coredump_filter]
env:
  keep: [JAVA_HOME, MAVEN_HOME, MAVEN_ARGS]
  set: {MAVEN_OPTS: -Duser.home=/run/lzbox-maven, MAVEN_USER_HOME: /run/lzbox-maven/.m2, MAVEN_SKIP_RC: "1"}
expect:
  allow: ["write ${CWD}/target/app.jar", "write /run/lzbox-maven/.m2/repository/a.jar", "read /etc/maven/settings.xml"]
  deny:
    - write ~/.m2/repository/a.jar
    - read ~/.m2/settings.xml
    - write ${CWD}/.git/hooks/pre-commit
    - write /usr/local/bin/tool
    - connect tcp:192.0.2.1:443
