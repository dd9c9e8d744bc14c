<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only fetches: the rocket target runs the compiler and the generator itself. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>leaklab</groupId>
  <artifactId>rocket</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>edu.berkeley.cs</groupId>
      <artifactId>rocketchip_2.12</artifactId>
      <version>1.2.6</version>
    </dependency>
    <dependency>
      <groupId>edu.berkeley.cs</groupId>
      <artifactId>rocketchip_2.12</artifactId>
      <version>1.2.6</version>
      <classifier>sources</classifier>
    </dependency>
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala-compiler</artifactId>
      <version>2.12.10</version>
    </dependency>
    <dependency>
      <groupId>org.scalamacros</groupId>
      <artifactId>paradise_2.12.10</artifactId>
      <version>2.1.1</version>
    </dependency>
  </dependencies>
</project>
