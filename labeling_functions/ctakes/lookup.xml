<?xml version="1.0" encoding="UTF-8"?>
<!-- Looks terms up in a file of bar-separated values, which needs no UMLS key. -->
<lookupSpecification>
  <dictionaries>
    <dictionary>
      <name>terms</name>
      <implementationName>org.apache.ctakes.dictionary.lookup2.dictionary.BsvRareWordDictionary</implementationName>
      <properties><property key="bsvPath" value="terms.bsv"/></properties>
    </dictionary>
  </dictionaries>
  <conceptFactories>
    <conceptFactory>
      <name>concepts</name>
      <implementationName>org.apache.ctakes.dictionary.lookup2.concept.BsvConceptFactory</implementationName>
      <properties><property key="bsvPath" value="concepts.bsv"/></properties>
    </conceptFactory>
  </conceptFactories>
  <dictionaryConceptPairs>
    <dictionaryConceptPair>
      <name>pair</name>
      <dictionaryName>terms</dictionaryName>
      <conceptFactoryName>concepts</conceptFactoryName>
    </dictionaryConceptPair>
  </dictionaryConceptPairs>
  <rareWordConsumer>
    <name>consumer</name>
    <implementationName>org.apache.ctakes.dictionary.lookup2.consumer.DefaultTermConsumer</implementationName>
    <properties><property key="codingScheme" value="weaklink"/></properties>
  </rareWordConsumer>
</lookupSpecification>
