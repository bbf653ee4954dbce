<?xml version="1.0" encoding="UTF-8"?>
<!-- What `weaklink setup ctakes` fetches. The release is given on Maven's command line. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>weaklink</groupId>
  <artifactId>ctakes-runtime</artifactId>
  <version>1</version>
  <!-- The versions of UIMA and the rest with which that release was built. -->
  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.apache.ctakes</groupId>
        <artifactId>ctakes</artifactId>
        <version>${ctakes.release}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>
  <dependencies>
    <dependency>
      <groupId>org.apache.ctakes</groupId>
      <artifactId>ctakes-core</artifactId>
      <version>${ctakes.release}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.ctakes</groupId>
      <artifactId>ctakes-context-tokenizer</artifactId>
      <version>${ctakes.release}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.ctakes</groupId>
      <artifactId>ctakes-pos-tagger</artifactId>
      <version>${ctakes.release}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.ctakes</groupId>
      <artifactId>ctakes-ne-contexts</artifactId>
      <version>${ctakes.release}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.ctakes</groupId>
      <artifactId>ctakes-dictionary-lookup-fast</artifactId>
      <version>${ctakes.release}</version>
      <exclusions>
        <!-- The default dictionary, which needs a UMLS licence. -->
        <exclusion>
          <groupId>net.sourceforge.ctakesresources</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
